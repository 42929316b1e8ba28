<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

use Generator;
use SplTempFileObject;

/**
 * A whole table, or the chart's numbers, as a file for a spreadsheet.
 *
 * @internal
 */
final class Csv
{
    public const CHART = 'chart';

    /** Without this mark, Excel does not read the file as UTF-8. */
    private const BYTE_ORDER_MARK = "\u{FEFF}";

    /**
     * Where a spreadsheet could take text for a formula: at the start of a cell, and after anything at
     * which one with other settings would begin a cell. The last four signs are the full-width forms.
     */
    private const FORMULA = '/(?:^|[,;\t\r\n])\K(?=[\s"\x00-\x1f]*+(?:[-=+@]|＝|＋|－|＠))/';

    public static function export(Report $report, string $name): Response
    {
        $lines = $name === self::CHART ? self::chart($report) : self::table($report->table($name, 0, Report::ROWS_MAX));
        $file = new SplTempFileObject(maxMemory: -1);
        $file->fwrite(self::BYTE_ORDER_MARK);
        foreach ($lines as $cells) {
            $file->fputcsv(array_map(self::defuse(...), $cells), escape: '', eol: "\r\n");
        }
        $length = (int) $file->ftell();
        $file->rewind();

        $query = $report->query;
        $fileName = preg_replace('/[^\w-]+/', '_', "$query->metric-$name-{$query->dates->from}-to-{$query->dates->to}");
        return new Response(200, [
            'Content-Type' => 'text/csv; charset=utf-8',
            'Content-Disposition' => "attachment; filename=\"$fileName.csv\"",
        ], (string) $file->fread($length));
    }

    private static function defuse(int|string|null $cell): int|string|null
    {
        return is_string($cell) ? preg_replace(self::FORMULA, "'", $cell) : $cell;
    }

    /** @return Generator<list<int|string|null>> */
    private static function chart(Report $report): Generator
    {
        if (($hours = $report->hours()) !== null) {
            yield ['date', 'hour', 'views', 'deduplicated'];
            foreach ($hours as $hour => $figures) {
                yield [$report->query->dates->from, $hour, $figures['views'], $figures['deduplicated']];
            }
            return;
        }
        yield ['date', 'views', 'deduplicated', 'visitors'];
        foreach ($report->days() as $date => $figures) {
            yield [$date, $figures['views'], $figures['deduplicated'], $figures['visitors'] ?? null];
        }
    }

    /** @return Generator<list<int|string|null>> */
    private static function table(Table $table): Generator
    {
        $ofSubjects = $table->name === Table::SUBJECTS;
        $columns = match ($table->name) {
            Table::SUBJECTS => ['type', 'id', 'title'],
            Table::TYPES => ['type'],
            default => [Table::dimensionOf($table->name)],
        };
        yield [...$columns, 'views', 'deduplicated'];
        foreach ($table->rows as $row) {
            $cells = $ofSubjects ? [$row->type, $row->value, $row->label->text] : [$row->value];
            yield [...$cells, $row->views, $row->deduplicated];
        }
        if (($rest = $table->rest) !== null) {
            yield [...$ofSubjects ? [null, null] : [], "({$rest->label->text})", $rest->views, $rest->deduplicated];
        }
    }
}
