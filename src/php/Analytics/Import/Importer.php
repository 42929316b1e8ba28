<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import;

use Memcounter\Analytics\Calendar;
use Memcounter\Analytics\Http\Paths;
use Memcounter\Analytics\Http\Visits;
use Memcounter\Analytics\Import\Csv\Columns;
use Memcounter\Analytics\Import\Csv\CsvFile;
use Memcounter\Analytics\Import\Csv\CsvImport;
use Memcounter\Analytics\Import\Csv\CsvRows;
use Memcounter\Analytics\Import\Csv\RowViews;
use Memcounter\Analytics\Import\Log\AccessLog;
use Memcounter\Analytics\Import\Log\Entries;
use Memcounter\Analytics\Import\Log\LoggedViews;
use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Period;
use Memcounter\Analytics\Report\Reader;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\Views;
use Memcounter\Command;
use Memcounter\Dimension\Dimensions;
use Memcounter\Imported;
use Memcounter\ImportException;
use Memcounter\ImportOptions;
use Memcounter\Site;

/**
 * Puts together what the import of one file needs.
 *
 * @internal
 */
final class Importer
{
    private const STAYS = 'On days that keep other views, an undo cannot take back all visitors: those of a page that'
        . ' keeps views stay in the estimates.';

    /** Of the files in an export of Plausible, all of which count the same views: the one to take. */
    private const IN_ARCHIVE = ['/^imported_pages.*\.csv$/D', '/^visitors\.csv$/D', '/^imported_visitors.*\.csv$/D'];

    private readonly Tally $tally;
    private readonly Pages $pages;
    private readonly \Closure $progress;

    /** @var list<string> */
    private readonly array $hosts;

    /**
     * @param ?\Closure(string, bool, string): mixed $subject
     * @param ?\Closure(string): mixed $progress
     */
    public function __construct(
        private readonly Store $store,
        private readonly Dimensions $dimensions,
        private readonly Views $views,
        private readonly Site $site,
        private readonly ImportOptions $options,
        ?\Closure $subject,
        ?\Closure $progress,
    ) {
        $this->tally = new Tally($store->quotas, $dimensions);
        $paths = new Paths([...$site->except, ...$options->except], $site->pageParameters);
        $this->pages = new Pages($views, $paths, $subject);
        $this->progress = $progress ?? static fn (): null => null;
        $this->hosts = $options->hosts ?: array_values(array_diff($site->hosts, ['localhost']));
    }

    public function log(string $path, Calendar $calendar): Imported
    {
        $visits = new Visits($this->store, $this->dimensions, $this->site, $this->options);
        $views = new LoggedViews($this->store->hasher, $this->dimensions, $visits, $this->pages, $this->tally);
        $entries = new Entries($path, $calendar, $this->progress);
        (new AccessLog($this->store, $entries, $views, $this->tally, $this->options))->import($this->hosts);
        if ($this->options->undo && $this->tally->days !== []) {
            $this->tally->note(self::STAYS);
        } elseif ($this->options->dryRun) {
            $this->noteOverlap();
        }
        return $this->tally->result($this->options);
    }

    public function csv(string $path): Imported
    {
        $columns = new Columns($this->dimensions->names(), $this->options->columns);
        $path = preg_match('/\.zip$/iD', $path) === 1 ? $this->unpack($path) : $path;
        $rows = new CsvRows($path, $columns, $this->tally);
        $hosts = new Hosts($this->hosts);
        $names = fn (int $depth): array => array_map(strval(...), array_keys($this->stored('', $depth)));
        $views = new RowViews(
            $this->views,
            $this->dimensions,
            $this->pages,
            $hosts,
            $this->tally,
            $names(Layout::METRIC_DEPTH),
            $names(Layout::TYPE_DEPTH),
        );
        $file = new CsvFile($rows, $views, $this->options->dates, $this->progress);
        (new CsvImport($this->store, $file, $this->tally, $this->options))->import($hosts);
        return $this->tally->result($this->options);
    }

    /** A log adds to other logs, which is right for a second server's and wrong for a joined or filtered copy. */
    private function noteOverlap(): void
    {
        $taken = array_intersect_key($this->stored('-*-"views"', Layout::DATE_DEPTH), $this->tally->days);
        foreach ($taken as $date => $views) {
            $this->tally->note(Period::format($date) . " has $views views already, to which these would be added.");
        }
    }

    /** @return array<int|string, int> the stored views, by one level of their keys */
    private function stored(string $levels, int $depth): array
    {
        $pattern = "{$this->store->root}-" . Layout::BY_SOFTWARE . $levels;
        return array_filter((new Reader($this->store))->merged(Command::group($pattern, $depth)));
    }

    /** @return string the path of a file within the archive */
    private function unpack(string $path): string
    {
        $archive = 'phar://' . realpath($path);
        foreach (self::IN_ARCHIVE as $pattern) {
            foreach (preg_grep($pattern, @scandir($archive) ?: []) ?: [] as $name) {
                $this->tally->note("Of the archive, only $name is used.");
                return "$archive/$name";
            }
        }
        throw new ImportException("cannot read $path as an export of Plausible: unpack it, and import one file of it");
    }
}
