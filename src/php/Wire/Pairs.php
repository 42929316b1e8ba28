<?php

declare(strict_types=1);

namespace Memcounter\Wire;

use Memcounter\Command;

/**
 * The forms in which a caller gets an answer of "a=1,b=2". A name in it has its commas and equals signs escaped.
 *
 * @internal
 * @phpstan-import-type Row from Command
 */
enum Pairs
{
    /** Values by what the daemon wrote before each, unchanged. */
    case ByKey;
    case ByLevel;
    case KeyRows;
    case LevelRows;

    /** @return array<int|string, int|string>|list<Row> PHP keeps a key that is too big for an int as a string */
    public function read(string $field): array
    {
        if ($this === self::KeyRows || $this === self::LevelRows) {
            return array_map($this->row(...), explode(',', $field));
        }
        // One pass over the whole text is twice as quick as splitting each pair. No name holds a bare quote.
        $text = $this === self::ByLevel ? \str_replace('"', '', $field) : $field;
        $hasEscapes = $this === self::ByLevel && \str_contains($text, '\\');
        $parts = \explode(',', \strtr($text, '=', ','));
        $pairs = [];
        for ($i = 1, $count = \count($parts); $i < $count; $i += 2) {
            $name = $hasEscapes ? \stripcslashes($parts[$i - 1]) : $parts[$i - 1];
            $pairs[$name] = \str_contains($parts[$i], '.') ? $parts[$i] : (int) $parts[$i];
        }
        return $pairs;
    }

    /** @return Row */
    private function row(string $pair): array
    {
        [$name, $value] = explode('=', $pair);
        $levels = $this === self::KeyRows
            ? array_map(Syntax::readLevel(...), Syntax::split($name))
            : Syntax::readLevel($name);
        return [$levels, str_contains($value, '.') ? $value : (int) $value];
    }
}
