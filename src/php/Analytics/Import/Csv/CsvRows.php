<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Csv;

use InvalidArgumentException;
use Memcounter\Analytics\Import\Lines;
use Memcounter\Analytics\Import\Tally;
use Memcounter\ImportException;
use Memcounter\Wire\Syntax;

/**
 * The rows of the first table in a file that has views by day. Titles and comments may stand above it,
 * and it may have any usual delimiter, empty rows, and columns of no use to us.
 *
 * @internal
 */
final class CsvRows
{
    /** In a row, the key of whatever stands beyond the last column. */
    public const BEYOND = '';

    private const DELIMITERS = [',', ';', "\t", '|'];
    private const COMMENT = '/^"?#(?:[\s,;-]|$)/';

    /** As Unicode has it, since text pasted into a cell often brings a no-break space with it. */
    private const SPACE_AROUND = '/^[\s\x{200b}\x{feff}]++|(?<!\s)[\s\x{200b}]++$/uD';

    /** @var non-empty-string */
    public string $delimiter = ',';

    /** @var list<int> the first and the last date, if the comments of Google Analytics name them */
    public array $period = [];

    /** @var array<int, string> names by place */
    private array $used = [];

    /** @var list<string> */
    private array $header = [];

    public function __construct(
        public readonly string $path,
        private readonly Columns $columns,
        private readonly Tally $tally,
    ) {
    }

    /** @return \Generator<int, array<string, string>> by line number: trimmed fields by the name of their column */
    public function read(): \Generator
    {
        $records = $this->records();
        $this->findHeader($records);
        $width = (int) array_key_last(array_diff($this->header, [''])) + 1;
        $isAfterComment = false;
        for ($records->next(); $records->valid(); $records->next()) {
            if (preg_match(self::COMMENT, $records->current()) === 1) {
                $isAfterComment = true;
                continue;
            }
            $fields = self::fields($records->current(), $this->delimiter);
            if ($isAfterComment && preg_grep('/^\d/', $fields) === []) {
                $this->tally->note("What follows from line {$records->key()} on is another table, and is left out.");
                return;
            }
            $isAfterComment = false;
            if ($fields !== $this->header) {
                $row = [self::BEYOND => implode(array_slice($fields, $width))];
                foreach ($this->used as $place => $name) {
                    $row[$name] = $fields[$place] ?? '';
                }
                yield $records->key() => $row;
            }
        }
    }

    public function fault(int $line, string $cause): ImportException
    {
        return new ImportException("$this->path, line $line: $cause. Nothing was imported");
    }

    /** @param \Generator<int, string> $records is left at the header */
    private function findHeader(\Generator $records): void
    {
        $best = null;
        $this->period = [];
        foreach ($records as $number => $record) {
            if (preg_match(self::COMMENT, $record) === 1) {
                preg_match_all('/\b20\d\d[01]\d[0-3]\d\b/', $record, $dates);
                $this->period = array_slice([...$this->period, ...array_map(intval(...), $dates[0])], -2);
                continue;
            }
            foreach (self::DELIMITERS as $delimiter) {
                $fields = self::fields($record, $delimiter);
                $used = $this->columns->find($fields);
                if (in_array('views', $used, true) && $this->hasDays($used)) {
                    $this->takeHeader($number, $fields, $used);
                    $this->delimiter = $delimiter;
                    return;
                }
                $score = [count($used), count(array_filter($fields))];
                $best = $best === null || $score > $best[0] ? [$score, $number, $fields, $used] : $best;
            }
        }
        [, $number, $fields, $used] = $best ?? throw new ImportException("$this->path is empty");
        $name = in_array('views', $used, true) ? 'date' : 'views';
        $headings = implode(', ', array_map(Syntax::quote(...), array_slice($fields, 0, 20)));
        throw $this->fault(
            $number,
            "the column $name is none of $headings. Export the views by day, or name it with --column=$name=HEADING",
        );
    }

    /** @param array<int, string> $used */
    private function hasDays(array $used): bool
    {
        [$first, $last] = $this->period + [null, null];
        return in_array('date', $used, true)
            || ($last !== null && ($first === $last || in_array('nthday', $used, true)));
    }

    /**
     * @param list<string> $fields
     * @param array<int, string> $used
     */
    private function takeHeader(int $number, array $fields, array $used): void
    {
        try {
            $this->columns->check($fields, $used);
        } catch (InvalidArgumentException $fault) {
            throw $this->fault($number, $fault->getMessage());
        }
        [$this->header, $this->used] = [$fields, $used];
        $unused = array_diff(array_diff_key($fields, $used), ['']);
        if ($unused !== []) {
            $this->tally->note('These columns are not used: ' . implode(', ', array_map(Syntax::quote(...), $unused)));
        }
    }

    /**
     * @param non-empty-string $delimiter
     * @return list<string> trimmed
     */
    private static function fields(string $record, string $delimiter): array
    {
        // Most records have no quotes, and str_getcsv() takes several times as long as explode().
        $fields = str_contains($record, '"')
            ? array_map(strval(...), str_getcsv($record, $delimiter, '"', ''))
            : explode($delimiter, $record);
        return preg_replace(self::SPACE_AROUND, '', $fields);
    }

    /** @return \Generator<int, string> by the number of its first line; a line break within quotes stays inside */
    private function records(): \Generator
    {
        $record = null;
        $first = 0;
        foreach (Lines::of($this->path) as $number => $line) {
            if (preg_match('/^[^\0]*+$/uD', $line) !== 1) {
                throw $this->fault($number, 'this is not UTF-8; save the file as "CSV UTF-8"');
            }
            [$record, $first] = $record === null ? [$line, $number] : ["$record\n$line", $first];
            if (substr_count($record, '"') % 2 === 0 || preg_match(self::COMMENT, $record) === 1) {
                if (trim($record, " \"" . implode(self::DELIMITERS)) !== '') {
                    yield $first => $record;
                }
                $record = null;
            } elseif (strlen($record) > Syntax::NAME_MAX * 16) {
                break;
            }
        }
        if ($record !== null) {
            throw $this->fault($first, 'a quote is never closed; within a field, write it twice and quote the field');
        }
    }
}
