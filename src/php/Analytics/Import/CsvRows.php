<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import;

use Memcounter\ImportException;
use Memcounter\Wire\Syntax;

/**
 * The rows of a CSV file in UTF-8, as spreadsheets save it: with or without a byte order mark, with
 * commas, semicolons or tabs, with any line ending, and with empty rows and columns.
 *
 * @internal
 */
final class CsvRows
{
    private const DELIMITERS = [',', ';', "\t", '|'];

    /** As Unicode has it, since text pasted into a cell often brings a no-break space with it. */
    private const SPACE_AROUND = '/^\s++|(?<!\s)\s++$/uD';

    /** @param list<string> $known the names that a column may have */
    public function __construct(private readonly string $path, private readonly array $known)
    {
    }

    /** @return \Generator<int, array<string, string>> by line number: trimmed fields by the name of their column */
    public function read(): \Generator
    {
        $columns = null;
        $delimiter = ',';
        foreach ($this->records() as $number => $record) {
            if (trim($record, " \t\"" . implode(self::DELIMITERS)) === '' || preg_match('/^sep=.$/iD', $record) === 1) {
                continue;
            }
            if ($columns === null) {
                $delimiter = $record[strcspn($record, implode(self::DELIMITERS))] ?? ',';
            }
            $fields = self::fields($record, $delimiter);
            if ($columns === null) {
                $columns = $this->header($number, $fields);
                continue;
            }
            if (implode(array_diff_key($fields, $columns)) !== '') {
                throw $this->fault($number, 'a field has no column; a text with the delimiter in it needs quotes');
            }
            $row = [];
            foreach ($columns as $place => $name) {
                $row[$name] = $fields[$place] ?? '';
            }
            yield $number => $row;
        }
        if ($columns === null) {
            throw new ImportException("$this->path is empty");
        }
    }

    public function fault(int $line, string $cause): ImportException
    {
        return new ImportException("$this->path, line $line: $cause. Nothing was imported");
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

    /**
     * @param list<string> $fields
     * @return array<int, string> the names of the columns by their place
     */
    private function header(int $number, array $fields): array
    {
        $known = array_combine(array_map(strtolower(...), $this->known), $this->known);
        $columns = [];
        foreach (array_diff($fields, ['']) as $place => $field) {
            $name = $known[strtolower($field)] ?? throw $this->fault(
                $number,
                'the first row must name the columns, and ' . Syntax::quote($field) . ' is none of '
                    . implode(', ', $this->known),
            );
            $columns[$place] = in_array($name, $columns, true)
                ? throw $this->fault($number, "there are two columns named $name")
                : $name;
        }
        return $columns;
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
            if ($record === null) {
                $record = $line;
                $first = $number;
            } else {
                $record .= "\n$line";
            }
            if (substr_count($record, '"') % 2 === 0) {
                yield $first => $record;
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
