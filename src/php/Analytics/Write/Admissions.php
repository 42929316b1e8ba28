<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Write;

use Memcounter\Analytics\Quotas;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\View;

/**
 * Asks one daemon to admit the referrers, campaigns and paths of views, and remembers its answers.
 *
 * @internal
 */
final class Admissions
{
    private const ANSWERS_MAX = 100_000;

    /** The most that ";below KEY 1" has beside the value. */
    private const COMMAND_BYTES = 50;

    /** @var array<int, array<int, array<int|string, bool>>> by date, kind and value: whether it is admitted */
    private array $answers = [];
    private int $answerCount = 0;

    public function __construct(
        private readonly int $root,
        private readonly Quotas $quotas,
        private readonly Channel $channel,
    ) {
    }

    /**
     * Turns each value for which its day has no room into "other".
     *
     * @param array<View> $views
     */
    public function apply(array $views): void
    {
        if ($this->answerCount > self::ANSWERS_MAX) {
            $this->answers = [];
            $this->answerCount = 0;
        }
        $doubtful = [];
        $unknown = [];
        foreach ($views as $view) {
            foreach ($this->quotas->openValues($view) as $kind => $value) {
                $isAdmitted = $this->answers[$view->date][$kind][$value] ?? null;
                if ($isAdmitted !== true) {
                    $doubtful[] = [$view, $kind, $value];
                }
                if ($isAdmitted === null) {
                    $unknown[$view->date][$kind][$value] = $value;
                }
            }
        }
        foreach ($unknown as $date => $kinds) {
            foreach ($kinds as $kind => $values) {
                $this->askInParts($date, $kind, array_values($values));
            }
        }
        foreach ($doubtful as [$view, $kind, $value]) {
            if (!$this->answers[$view->date][$kind][$value]) {
                $this->quotas->refuse($view, $kind);
            }
        }
    }

    /** @param non-empty-list<string> $values */
    private function askInParts(int $date, int $kind, array $values): void
    {
        // A request has each value twice: in a guard, and in a write.
        $bytesEach = 2 * (max(array_map(strlen(...), $values)) + self::COMMAND_BYTES);
        foreach (array_chunk($values, max(1, intdiv(Replies::REQUEST_BYTES, $bytesEach))) as $part) {
            do {
                $new = $this->choose($date, $kind, $part);
                $stop = $new === [] ? null : $this->channel->write($this->quotas->admission($date, $kind, $new));
            } while ($stop !== null && $stop[1] === 'F');
            if ($stop !== null) {
                throw Replies::foreign($this->root);
            }
        }
        $this->answerCount += count($values);
    }

    /**
     * Reads which of the values the day has, and decides on the others.
     *
     * @param list<string> $values
     * @return list<string> the new ones for which there is room
     */
    private function choose(int $date, int $kind, array $values): array
    {
        $reads = ';get ' . $this->quotas->counter($date, $kind);
        foreach ($values as $value) {
            $reads .= ';get ' . $this->quotas->key($date, $kind, $value);
        }
        $stored = $this->channel->read($reads);
        $room = $this->quotas->limit($kind) - (int) array_shift($stored);
        $new = [];
        foreach ($values as $position => $value) {
            $isAdmitted = $stored[$position] !== 'N';
            $places = $this->quotas->places($kind, $value);
            if (!$isAdmitted && $places <= $room) {
                $isAdmitted = true;
                $new[] = $value;
                $room -= $places;
            }
            $this->answers[$date][$kind][$value] = $isAdmitted;
        }
        return $new;
    }
}
