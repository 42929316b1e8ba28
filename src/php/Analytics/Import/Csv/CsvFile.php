<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Csv;

use InvalidArgumentException;
use Memcounter\Analytics\Import\Tally;
use Memcounter\Analytics\View;
use Memcounter\Wire\Syntax;

/**
 * The views in a file's table: each row's day and count, with rows of totals and notes left out.
 *
 * @internal
 */
final class CsvFile
{
    private const TOTAL = '/^(?:.* )?(?:totals?|subtotal|sum|average)\b/i';
    private const TOTAL_CELL = '/^(?:Totals?|TOTALS?|Grand [Tt]otal)$/D';
    private const ROWS_A_REPORT = 100_000;

    /** @var array<int|string, ?int> by text */
    private array $dates = [];

    /**
     * @param ?string $order dmy or mdy, if the user has said it
     * @param \Closure(string): mixed $progress
     */
    public function __construct(
        public readonly CsvRows $rows,
        private readonly RowViews $views,
        private ?string $order,
        private readonly \Closure $progress,
    ) {
    }

    /**
     * @param ?Tally $tally gets the rows that are skipped
     * @return \Generator<int, View> by line number
     */
    public function read(string $done, ?Tally $tally = null): \Generator
    {
        $sum = $rows = 0;
        $undated = [];
        $ambiguous = [];
        foreach ($this->rows->read() as $line => $row) {
            try {
                $date = $this->date($row);
                $view = $date === null ? 'totals and notes' : $this->views->make($date, $row);
            } catch (InvalidArgumentException $fault) {
                throw $this->rows->fault($line, $fault->getMessage());
            }
            if ($date === null) {
                $undated += self::isNote($row) || count($undated) > 2 ? [] : [$line => $row];
            } else {
                $sum += (int) Cells::count($row['views']);
                $ambiguous[(int) Cells::isAmbiguous($row['views'], $this->rows->delimiter)] ??= [$line, $row['views']];
            }
            if (is_string($view)) {
                $tally?->skip($view);
            } elseif ($view->count > 0) {
                yield $line => $view;
            }
            if (++$rows % self::ROWS_A_REPORT === 0) {
                ($this->progress)("{$this->rows->path}: $rows rows $done");
            }
        }
        $this->checkTotals($undated, $sum);
        if (isset($ambiguous[1]) && !isset($ambiguous[0])) {
            [$line, $text] = $ambiguous[1];
            throw $this->rows->fault($line, "$text could be thousands or not: save the numbers in plain digits");
        }
    }

    /** @param array<string, string> $row one without a date */
    private static function isNote(array $row): bool
    {
        return $row['views'] === '' || preg_grep(self::TOTAL_CELL, $row) || preg_match(self::TOTAL, $row['date'] ?? '');
    }

    /**
     * A row without a date is a fault, unless it is the sum of the others, in whatever language it says so.
     *
     * @param array<int, array<string, string>> $undated by line number
     */
    private function checkTotals(array $undated, int $sum): void
    {
        foreach ($undated as $line => $row) {
            if (Cells::count($row['views']) !== $sum || preg_match('/\d/', $row['date'] ?? '') === 1) {
                $text = Syntax::quote($row['date'] ?? $row['nthday'] ?? '');
                throw $this->rows->fault($line, "$text is not a date such as 2026-01-31: format that column as dates");
            }
        }
    }

    /** @param array<string, string> $row */
    private function date(array $row): ?int
    {
        if (preg_grep(self::TOTAL_CELL, $row)) {
            return null;
        }
        if (isset($row['date'])) {
            return $this->dates[$row['date']] ??= Cells::date($row['date'], $this->order(...));
        }
        if (isset($row['nthday'])) {
            $isNumber = preg_match('/^\d{1,4}$/D', $row['nthday']) === 1;
            return $isNumber ? Cells::dayAfter($this->rows->period[0], (int) $row['nthday']) : null;
        }
        // All of the table is one day's.
        return $this->rows->period[0];
    }

    /** The first date that can be read in only one way settles all of them. */
    private function order(): ?string
    {
        foreach ($this->order === null ? (clone $this->rows)->read() : [] as $row) {
            if (($this->order = Cells::orderOf($row['date'])) !== null) {
                break;
            }
        }
        return $this->order;
    }
}
