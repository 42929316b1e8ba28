<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use Memcounter\Analytics\Report\Reader;
use Memcounter\Command;
use Memcounter\Dimension\Campaign;
use Memcounter\Key;
use Memcounter\Wire\Syntax;

/**
 * Shows campaigns as they were first typed. Their views are stored case-folded, and each day that
 * admits one notes its spelling:
 *
 *     ROOT-SPELLINGS-0-FOLDED-0-0-DATE-MICROSECONDS-TYPED
 *
 * @internal
 */
final class Campaigns
{
    /** @var array<int|string, string> by folded text: how release 2.0.0 stored it */
    private array $unfolded = [];

    public function __construct(private readonly Reader $reader)
    {
    }

    /** The command that notes the spelling of a view's campaign, after a semicolon. */
    public static function note(int $root, int $date, string $level, string $typed): string
    {
        $now = (int) (microtime(true) * 1e6);
        return ';set ' . self::branch($root, $level) . "-$date-$now-" . Syntax::level(Campaign::typed($typed)) . ' 1';
    }

    /** @param string $level a campaign's, or a pattern's */
    public static function branch(int $root, string $level): string
    {
        return "$root-" . Layout::SPELLINGS . "-0-$level-0-0";
    }

    /** The name of the row that a stored campaign adds to. */
    public function label(string $stored): string
    {
        $folded = Campaign::fold($stored);
        if ($folded !== $stored) {
            $this->unfolded[$folded] ??= $stored;
        }
        return $stored === '' ? 'unknown' : $folded;
    }

    /**
     * @template T
     * @param array<int|string, T> $rows by label()
     * @return array<int|string, T> the same, by spelling
     */
    public function spell(array $rows): array
    {
        $queries = [];
        foreach (array_keys($rows) as $label) {
            $queries[$label] = [Command::list(self::branch($this->reader->root, Syntax::level($label)), 1)];
        }
        $first = [];
        foreach ($this->reader->daemons as $daemon) {
            foreach ($this->reader->askInGroups($daemon, $queries) as $label => [$found]) {
                foreach (array_keys(Replies::pairs($found)) as $key) {
                    $dated = array_slice(Key::split($key), -3);
                    $first[$label] = min($first[$label] ?? $dated, $dated);
                }
            }
        }
        $spelled = [];
        foreach ($rows as $label => $row) {
            $spelled[$first[$label][2] ?? $this->unfolded[$label] ?? $label] = $row;
        }
        return $spelled;
    }
}
