<?php

declare(strict_types=1);

namespace Memcounter;

use InvalidArgumentException;
use Memcounter\Wire\Syntax;

/** How to import a file. Each option has a flag of the same name in the commands. */
final class ImportOptions
{
    /**
     * @param bool $dryRun change nothing, and say what would happen
     * @param bool $undo take out what the file has brought; give the other options as they were then
     * @param list<string> $hosts those whose lines count, in place of the site's
     * @param list<string> $except paths to leave out beside the site's, with * for anything
     * @param ?string $dates for CSV: dmy or mdy, the order in a date such as 01/02/2026
     * @param array<string, string> $columns for CSV: by our name of a column, its heading in the file
     */
    public function __construct(
        public readonly bool $dryRun = false,
        public readonly bool $undo = false,
        public readonly array $hosts = [],
        public readonly array $except = [],
        public readonly Overlap $overlap = Overlap::Refuse,
        public readonly ?string $dates = null,
        public readonly array $columns = [],
    ) {
        if (!in_array($dates, [null, 'dmy', 'mdy'], true)) {
            throw new InvalidArgumentException('the order of dates is dmy or mdy, not ' . Syntax::quote($dates));
        }
    }

    /**
     * @internal
     * @param array<string, mixed> $flags by name without dashes: true, a text, or a list of texts
     */
    public static function ofFlags(array $flags): self
    {
        $isGiven = static fn (Overlap $overlap): bool => (bool) ($flags[strtolower($overlap->name)] ?? false);
        $overlaps = array_values(array_filter(Overlap::cases(), $isGiven));
        if (count($overlaps) > 1) {
            throw new InvalidArgumentException('give only one of --replace, --add and --skip');
        }
        $columns = [];
        foreach ((array) ($flags['column'] ?? []) as $pair) {
            [$name, $heading] = explode('=', $pair, 2) + [1 => null];
            $columns[$name] = $heading ?? throw new InvalidArgumentException('give a column as --column=views=HEADING');
        }
        return new self(
            (bool) ($flags['dry-run'] ?? false),
            (bool) ($flags['undo'] ?? false),
            array_values((array) ($flags['host'] ?? [])),
            array_values((array) ($flags['except'] ?? [])),
            $overlaps[0] ?? Overlap::Refuse,
            ((array) ($flags['dates'] ?? null))[0] ?? null,
            $columns,
        );
    }
}
