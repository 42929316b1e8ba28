<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Report;

use Memcounter\Wire\Syntax;

/**
 * Finds the totals of a list of subjects in few patterns, for a page that shows many counts.
 *
 * @internal
 * @phpstan-import-type Figures from Sums
 */
final class SubjectTotals
{
    /** Reading past so many subjects costs about as much as seeking one. */
    private const GAP_MAX = 8;

    /** With the subjects in their gaps, and both figures, they fit the pairs of one reply. */
    private const IDS_A_REQUEST = 5000;

    public function __construct(private readonly Sums $sums)
    {
    }

    /**
     * @param Selection $ofType the views of one type
     * @param array<int|string> $ids
     * @return array<int|string, Figures> by id, in the given order
     */
    public function of(Selection $ofType, array $ids): array
    {
        $totals = [];
        foreach (array_chunk(array_unique($ids), self::IDS_A_REQUEST) as $part) {
            $selections = [];
            foreach (self::spans($part) as $span) {
                $selections[] = $ofType->of($ofType->type, $span);
            }
            $found = $this->sums->bySubject($selections);
            foreach ($part as $id) {
                $totals[$id] = $found->of($id);
            }
        }
        return $totals;
    }

    /**
     * The daemon seeks each pattern once a day, so ids that lie close together share a range.
     *
     * @param list<int|string> $ids
     * @return list<string> levels of patterns, which match each id once
     */
    private static function spans(array $ids): array
    {
        $spans = [];
        $numbers = [];
        foreach ($ids as $id) {
            if (is_int($id) && $id >= 0) {
                $numbers[] = $id;
            } else {
                $spans[] = Syntax::level($id);
            }
        }
        sort($numbers);
        $first = null;
        foreach ($numbers as $position => $number) {
            $first ??= $number;
            $next = $numbers[$position + 1] ?? null;
            if ($next === null || $next - $number > self::GAP_MAX) {
                $spans[] = "$first..$number";
                $first = null;
            }
        }
        return $spans;
    }
}
