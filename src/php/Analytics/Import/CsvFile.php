<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import;

use InvalidArgumentException;
use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Period;
use Memcounter\Analytics\View;
use Memcounter\Analytics\Views;
use Memcounter\Dimension\Dimensions;
use Memcounter\Imported;
use Memcounter\ImportException;
use Memcounter\Wire\Syntax;

/**
 * Imports daily aggregates from a CSV file. It reads the file twice, so that a fault anywhere in it
 * changes nothing.
 *
 * Each day's rows are a job that is named after what they mean, in whatever order and spelling.
 * So a day is still known in a file that has been saved again, sorted, or extended by more days.
 *
 * @internal
 */
final class CsvFile
{
    private const COLUMNS = ['date', 'type', 'id', 'metric', 'views', 'deduplicated'];
    private const ROWS_A_REPORT = 100_000;

    /** What a spreadsheet makes of a long number. */
    private const ROUNDED = '/^[0-9](?:[.,][0-9]+)?E\+[0-9]+$/iD';

    private readonly CsvRows $rows;

    /** @var array<string, int> */
    private array $dates = [];

    public function __construct(
        private readonly string $path,
        private readonly Views $views,
        private readonly Dimensions $dimensions,
    ) {
        $this->rows = new CsvRows($path, [...self::COLUMNS, ...$dimensions->names()]);
    }

    /** @param \Closure(string): mixed $progress */
    public function import(JobWriter $writer, \Closure $progress): Imported
    {
        $digests = [];
        foreach ($this->read('checked', $progress) as $view) {
            $meaning = Layout::counters($view)[Layout::AGGREGATES] . " $view->count $view->deduplicated";
            $digest = (int) hexdec(substr(hash('xxh3', $meaning), 1));
            $digests[$view->date] = (($digests[$view->date] ?? 0) + $digest) % (1 << 60);
        }
        foreach ($this->read('imported', $progress) as $view) {
            $name = $digests[$view->date] ?? throw new ImportException("$this->path changed while it was imported");
            $writer->add($view, $writer->job($view->date, "$name"));
        }
        $writer->finish();
        return new Imported($writer->views, $writer->known);
    }

    /**
     * @param \Closure(string): mixed $progress
     * @return \Generator<int, View> by line number
     */
    private function read(string $done, \Closure $progress): \Generator
    {
        $count = 0;
        foreach ($this->rows->read() as $line => $row) {
            try {
                $view = $this->view($row);
            } catch (InvalidArgumentException $fault) {
                throw $this->rows->fault($line, $fault->getMessage());
            }
            if ($view->count > 0) {
                yield $line => $view;
            }
            if (++$count % self::ROWS_A_REPORT === 0) {
                $progress("$this->path: $count rows $done");
            }
        }
    }

    /** @param array<string, string> $row */
    private function view(array $row): View
    {
        if (!isset($row['date'], $row['views'])) {
            throw new InvalidArgumentException('the first row must name the columns date and views');
        }
        $cells = array_diff($row, ['']);
        $id = $cells['id'] ?? null;
        if ($id !== null && preg_match(self::ROUNDED, $id) === 1) {
            throw new InvalidArgumentException("a spreadsheet has rounded the id $id: format that column as text");
        }
        $view = new View(
            $this->dates[$row['date']] ??= self::date($row['date']),
            Layout::NO_HOUR,
            $this->views->name($cells['metric'] ?? 'views', 'metric'),
            $this->views->name($cells['type'] ?? 'page', 'subject type'),
            Views::id($id),
            $this->dimensions->levels(array_diff_key($row, array_flip(self::COLUMNS))),
            self::number('views', $row['views']),
        );
        $view->campaign = $row['campaign'] ?? '';
        $view->deduplicated = self::number('deduplicated', $cells['deduplicated'] ?? '0');
        if ($view->deduplicated > $view->count) {
            throw new InvalidArgumentException('there are more deduplicated views than views');
        }
        return $view;
    }

    /** The year must come first, since 01/02/2026 could be either of two days. */
    private static function date(string $text): int
    {
        $form = '~^([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})(?:[ T]0?0:00(?::00)?)?$~D';
        $date = preg_match($form, $text, $parts) === 1 ? vsprintf('%s-%02d-%02d', array_slice($parts, 1)) : $text;
        return Period::between($date, $date)->bounds()[0];
    }

    /** 1.000 is one in some countries and a thousand in others, so no separator of thousands is taken. */
    private static function number(string $column, string $text): int
    {
        if (preg_match('/^([0-9]{1,13})(?:[.,]00?)?$/D', $text, $parts) !== 1 || (int) $parts[1] > Views::COUNT_MAX) {
            throw new InvalidArgumentException(
                "$column must be a whole number in plain digits, up to " . Views::COUNT_MAX
                . ', not ' . Syntax::quote($text)
            );
        }
        return (int) $parts[1];
    }
}
