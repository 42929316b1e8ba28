<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

use Generator;
use SplTempFileObject;

/**
 * A whole table, or the chart's numbers, as a file for a spreadsheet. Every line ends with what it was
 * filtered by, since a title above the header would stop programs from reading the file.
 *
 * @internal
 */
final class Csv
{
    /** The chart's numbers by hour or day, and by month. */
    public const CHART = 'chart';
    public const MONTHS = 'months';

    /** Without this mark, Excel does not read the file as UTF-8. */
    private const BYTE_ORDER_MARK = "\u{FEFF}";

    /**
     * Where a spreadsheet could take text for a formula: at the start of a cell, and after anything at
     * which one with other settings would begin a cell. The last four signs are the full-width forms.
     */
    private const FORMULA = '/(?:^|[,;\t\r\n])\K(?=[\s"\x00-\x1f]*+(?:[-=+@]|＝|＋|－|＠))/';

    private const NAME_BYTES_MAX = 150;

    private readonly Query $query;

    public function __construct(private readonly Report $report, private readonly Labels $labels)
    {
        $this->query = $report->query;
    }

    public function export(string $name): Response
    {
        $lines = match ($name) {
            self::CHART => $this->chart(Chart::inDetail($this->report)),
            self::MONTHS => $this->chart(Chart::byMonth($this->report)),
            default => $this->table((new Tables($this->report, $this->labels))->whole($name, 1, Tables::ROWS_MAX)),
        };
        $filters = $this->labels->describeFilters($this->query);
        $file = new SplTempFileObject(maxMemory: -1);
        $file->fwrite(self::BYTE_ORDER_MARK);
        foreach ($lines as $number => $cells) {
            $cells = $filters === '' ? $cells : [...$cells, $number === 0 ? 'Filtered by' : $filters];
            $file->fputcsv(array_map(self::defuse(...), $cells), escape: '', eol: "\r\n");
        }
        $length = (int) $file->ftell();
        $file->rewind();

        $dates = $this->query->dates;
        $about = trim((string) preg_replace('/\W+/', '-', strtolower("{$this->query->metric} $name $filters")), '-');
        $fileName = substr($about, 0, self::NAME_BYTES_MAX) . "-$dates->from-to-$dates->to.csv";
        return new Response(200, [
            'Content-Type' => 'text/csv; charset=utf-8',
            'Content-Disposition' => "attachment; filename=\"$fileName\"",
        ], (string) $file->fread($length));
    }

    private static function defuse(int|string|null $cell): int|string|null
    {
        return is_string($cell) ? preg_replace(self::FORMULA, "'", $cell) : $cell;
    }

    /** @return Generator<int, list<int|string|null>> */
    private function chart(Chart $chart): Generator
    {
        $figures = Labels::figures($this->query->metric, $chart->inner === 'visitors');
        yield [...['hour' => ['Day', 'Hour'], 'day' => ['Day'], 'month' => ['From', 'To']][$chart->unit],
            ...array_values($figures)];
        foreach ($chart->bars as $bar) {
            $second = ['hour' => [$bar->hour], 'day' => [], 'month' => [$bar->dates->to]][$chart->unit];
            yield [$bar->dates->from, ...$second, ...self::values($bar, $figures)];
        }
    }

    /** @return Generator<int, list<int|string|null>> */
    private function table(Table $table): Generator
    {
        $ofSubjects = $table->name === Table::SUBJECTS;
        $figures = Labels::figures($this->query->metric, $table->hasVisitors);
        if ($table->hasVisitors && $table->visitorsBegin !== null) {
            $figures['visitors'] .= " since $table->visitorsBegin";
        }
        yield [Table::heading($table->name), ...$ofSubjects ? ['Type', 'Id'] : ['Value'], ...array_values($figures)];
        foreach (array_filter([...$table->rows, $table->rest]) as $row) {
            yield [$row->label, ...$ofSubjects ? [$row->type] : [], $row->value, ...self::values($row, $figures)];
        }
    }

    /**
     * @param array<string, string> $figures
     * @return list<?int>
     */
    private static function values(Bar|Row $line, array $figures): array
    {
        return array_map(static fn (string $figure): ?int => $line->$figure, array_keys($figures));
    }
}
