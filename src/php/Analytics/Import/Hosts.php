<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import;

use Memcounter\Analytics\Http\Visits;
use Memcounter\ImportException;
use Memcounter\Wire\Syntax;

/**
 * Keeps the lines of other sites out, where a file says whose each is.
 *
 * @internal
 */
final class Hosts
{
    private const SEEN_MAX = 10_000;
    private const LISTED_MAX = 20;

    /** @var list<string> */
    private readonly array $own;

    /** @var array<int|string, int> lines by host as it is written; '' for those that name none */
    private array $seen = [];

    /** @var array<int|string, bool> */
    private array $answers = [];

    /** @param list<string> $own */
    public function __construct(array $own)
    {
        $this->own = array_map(Visits::domain(...), $own);
    }

    public function see(string $host): void
    {
        if (isset($this->seen[$host]) || count($this->seen) < self::SEEN_MAX) {
            $this->seen[$host] = ($this->seen[$host] ?? 0) + 1;
        }
    }

    /** Throws if it is not plain which of the hosts that were seen is the site, and notes those that are left out. */
    public function check(string $path, Tally $tally): void
    {
        $lines = [];
        foreach ($this->seen as $host => $count) {
            $lines[self::domain("$host")] = ($lines[self::domain("$host")] ?? 0) + $count;
        }
        $others = array_diff_key($lines, array_flip(['', ...$this->own]));
        if ($this->own === [] ? count($others) > 1 : $others !== [] && $others === $lines) {
            throw new ImportException(
                "$path has the views of " . self::describe($others)
                . ($this->own === [] ? '' : ', and none of ' . implode(' or ', $this->own))
                . ". Say which are this site's with --host=NAME. Nothing was imported"
            );
        }
        if ($this->own !== [] && $others !== []) {
            $tally->note('These hosts are not the site\'s, and are left out: ' . self::describe($others));
        }
    }

    public function accepts(string $host): bool
    {
        if (count($this->answers) === self::SEEN_MAX) {
            $this->answers = [];
        }
        return $this->answers[$host] ??= $this->own === [] || in_array(self::domain($host), ['', ...$this->own], true);
    }

    /** A host as a file has it, without its port; '' if the file names none. */
    public static function domain(string $host): string
    {
        return in_array($host, ['-', '_', '(not set)'], true) ? '' : Visits::domain($host);
    }

    /** @param array<int|string, int> $lines by host */
    private static function describe(array $lines): string
    {
        arsort($lines);
        $list = [];
        foreach (array_slice($lines, 0, self::LISTED_MAX, preserve_keys: true) as $host => $count) {
            $list[] = Syntax::quote("$host") . " ($count lines)";
        }
        return implode(', ', $list) . (count($lines) > count($list) ? ' and more' : '');
    }
}
