<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Upkeep;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Report\Reader;
use Memcounter\Client;
use Memcounter\Command;
use Memcounter\Sharding\Sketch;

/**
 * Takes the visitors of removed subjects out of the sketches of their type.
 *
 * A sketch does not know its members. But whoever is still a visitor is in the sketch of some
 * subject, so a register that is higher than in all of those was raised by someone who has gone.
 *
 * @internal
 */
final class SketchEraser
{
    private const RANK = 0x3f;
    private const FLAGS = ~0x3f3f3f3f3f3f3f3f;

    /** The most that a command has beside its key. */
    private const COMMAND_BYTES = 30;

    public function __construct(private readonly Reader $reader)
    {
    }

    /**
     * Call it once the subjects' own sketches are gone from every daemon.
     *
     * @param string $day the levels DATE-METRIC-TYPE
     */
    public function trim(string $day): void
    {
        $words = [];
        foreach ($this->reader->daemons as $index => $daemon) {
            $words[$index] = [];
            foreach (array_keys(Layout::SKETCHES) as $section) {
                $words[$index] += Replies::pairs([...$daemon->iterate("{$this->reader->root}-$section-$day")]);
            }
        }
        // This is read last, so that it has the visitors who came meanwhile.
        $remaining = [];
        $ofSubjects = Command::sketch("{$this->reader->root}-" . Layout::SUBJECT_SKETCHES . "-$day");
        foreach ($this->reader->daemons as $daemon) {
            /** @var array<int, int> $sketch */
            $sketch = Replies::pairs($this->reader->ask($daemon, [$ofSubjects])[0]);
            $remaining = Sketch::merge($remaining, $sketch);
        }
        foreach ($this->reader->daemons as $index => $daemon) {
            $this->lower($daemon, $words[$index], $remaining);
        }
    }

    /**
     * @param array<int|string, int> $words by key
     * @param array<int, int> $limits by the number of the word
     */
    private function lower(Client $daemon, array $words, array $limits): void
    {
        $commands = [];
        $longest = 0;
        foreach ($words as $key => $word) {
            $lowered = self::common($word, $limits[(int) substr("$key", (int) strrpos("$key", '-') + 1)] ?? 0);
            if ($lowered !== $word) {
                // A set only merges, so the word has to go first.
                $commands[] = [Command::del("$key"), ...$lowered === 0 ? [] : [Command::set("$key", $lowered)]];
                $longest = max($longest, strlen("$key"));
            }
        }
        $size = max(1, intdiv(Replies::REQUEST_BYTES, 2 * ($longest + self::COMMAND_BYTES)));
        foreach (array_chunk($commands, $size) as $request) {
            Replies::numbers($daemon->batch(array_merge(...$request)));
        }
    }

    /** Of each pair of registers, the lower rank and the flags that both have. */
    private static function common(int $word, int $other): int
    {
        $ranks = 0;
        for ($shift = 0; $shift < 64; $shift += 8) {
            $ranks |= \min(($word >> $shift) & self::RANK, ($other >> $shift) & self::RANK) << $shift;
        }
        // Each member sets two flags, so with fewer none is left.
        $flags = $word & $other & self::FLAGS;
        return $ranks === 0 || substr_count(decbin($flags), '1') < 2 ? 0 : $ranks | $flags;
    }
}
