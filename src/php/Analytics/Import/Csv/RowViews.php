<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Csv;

use InvalidArgumentException;
use Memcounter\Analytics\Import\Hosts;
use Memcounter\Analytics\Import\Pages;
use Memcounter\Analytics\Import\Tally;
use Memcounter\Analytics\Layout;
use Memcounter\Analytics\View;
use Memcounter\Analytics\Views;
use Memcounter\Dimension\Dimensions;
use Memcounter\Dimension\Origin;
use Memcounter\Dimension\Text;
use Memcounter\Wire\Syntax;

/**
 * Makes of a row the views that it would have been, had they been recorded.
 *
 * @internal
 */
final class RowViews
{
    /** What a spreadsheet makes of a long number. */
    private const ROUNDED = '/^[0-9](?:[.,][0-9]+)?E\+[0-9]+$/iD';

    /** Google Analytics writes some without their scheme. */
    private const URL = '~^(?|https?://([^/?#]+)|((?:[\w-]+\.)+[a-z]{2,}\.?(?::\d+)?)(?=/))(.*)~isD';

    /** What other tools write where a view has no campaign. */
    private const NO_CAMPAIGN = '/^\((?:direct|organic|referral|not set|none)\)$/iD';

    private const FULL_WIDTH = '/[\x{3000}\x{ff01}-\x{ff5e}]/u';
    private const METRICS = ['pageviews' => 'views', 'page views' => 'views', 'page_view' => 'views'];

    /** @var array<int|string, int> */
    private readonly array $dimensionNames;

    /** @var list<string> the dimensions whose values are words of ours, and not the site's */
    private readonly array $keywords;

    /** @var array<string, array<int|string, string>> for metrics and types: the names in use, by their folded text */
    private array $names;

    /**
     * @param list<string> $metrics those that are stored, whose case a file's takes on
     * @param list<string> $types the same
     */
    public function __construct(
        private readonly Views $views,
        private readonly Dimensions $dimensions,
        private readonly Pages $pages,
        private readonly Hosts $hosts,
        private readonly Tally $tally,
        array $metrics,
        array $types,
    ) {
        $this->dimensionNames = array_flip($dimensions->names());
        $builtIn = array_filter($dimensions->names(), static fn (string $name): bool => !$dimensions->isCustom($name));
        $this->keywords = array_values(array_diff($builtIn, ['campaign', 'source']));
        $byFolded = static fn (array $names): array => array_combine(array_map(Text::fold(...), $names), $names);
        $this->names = [
            'metric' => array_combine($metrics, $metrics) + $byFolded($metrics) + self::METRICS,
            'subject type' => array_combine($types, $types) + $byFolded($types),
        ];
    }

    /**
     * @param array<string, string> $row
     * @return View|string or why it is left out
     */
    public function make(int $date, array $row): View|string
    {
        if ($row[CsvRows::BEYOND] !== '') {
            throw new InvalidArgumentException('a field has no column; a text with the delimiter in it needs quotes');
        }
        $subject = $this->subject($row);
        if (is_string($subject)) {
            return $subject;
        }
        $values = $this->values($row);
        $metric = $this->name($row['metric'] ?? '', 'views', 'metric');
        $levels = $this->dimensions->levels($values);
        $count = self::count($row, 'views');
        $view = new View($date, Layout::NO_HOUR, $metric, $subject[0], $subject[1], $levels, $count);
        $view->isFromCsv = true;
        $view->given = $values;
        // The visitors of one subject on one day are its deduplicated views.
        $unique = isset($row['unique']) || $subject[1] === Layout::NO_ID ? 'unique' : 'visitors';
        $view->deduplicated = isset($row['deduplicated'])
            ? self::count($row, 'deduplicated')
            : min($count, self::count($row, $unique));
        if ($view->deduplicated > $count) {
            throw new InvalidArgumentException('there are more deduplicated views than views');
        }
        return $view;
    }

    /**
     * @param array<string, string> $row
     * @return array{0: string, 1: string}|string the levels of the type and the id, or why it is left out
     */
    private function subject(array $row): array|string
    {
        $type = $this->name($row['type'] ?? '', 'page', 'subject type');
        $id = $row['id'] ?? '';
        $id = $id === '' ? $row['label'] ?? '' : $id;
        if (preg_match(self::ROUNDED, $id) === 1) {
            throw new InvalidArgumentException("a spreadsheet has rounded the id $id: format that column as text");
        }
        $host = self::clean($row['host'] ?? '');
        if ($type === '"page"' && preg_match(self::URL, $id, $parts) === 1) {
            [$host, $id] = [$parts[1], str_starts_with($parts[2], '/') ? $parts[2] : "/$parts[2]"];
        }
        $this->hosts->see($host);
        return match (true) {
            !$this->hosts->accepts($host) => 'other hosts',
            $id === '' || $id === '(not set)' => [$type, Layout::NO_ID],
            $type !== '"page"' => [$type, Views::maskedId($id)],
            $id[0] === '/' => $this->pages->subject($id, $host, isPage: true),
            $id === '(other)' || $id === 'Others' => [$type, Dimensions::OTHER_LEVEL],
            default => [$type, Views::id(Text::withoutEmails($id))],
        };
    }

    /**
     * @param array<string, string> $row
     * @return array<string, string> by dimension
     */
    private function values(array $row): array
    {
        $values = str_replace("\u{a0}", ' ', array_intersect_key($row, $this->dimensionNames));
        foreach (array_intersect($this->keywords, array_keys($values)) as $name) {
            $values[$name] = self::clean($values[$name]);
        }
        if (preg_match(self::NO_CAMPAIGN, $values['campaign'] ?? '') === 1) {
            $values['campaign'] = '';
        }
        if (isset($row['source'])) {
            $parts = explode(' / ', self::narrow($row['source']), 2);
            [$source, $medium] = [$parts[0], $parts[1] ?? $row['medium'] ?? null];
            // Plausible leaves the source of a direct visit empty.
            $isDirect = $medium === '' && $source . ($row['referrer'] ?? '') === '';
            $values['source'] = $isDirect ? 'direct' : Origin::ofMedium(strtolower("$medium")) ?? $source;
        }
        return $values;
    }

    /** @return string the level of a metric or a type, in the case that it is stored in or that it first has */
    private function name(string $cell, string $default, string $what): string
    {
        if ($cell === '' || strcasecmp(self::clean($cell), $default) === 0) {
            return "\"$default\"";
        }
        return $this->views->name($this->names[$what][$cell] ??= $this->spelling(self::clean($cell), $what), $what);
    }

    private function spelling(string $name, string $what): string
    {
        $folded = Text::fold($name);
        // The capitals in the name of a class are surely meant.
        if (!isset($this->names[$what][$folded]) && $folded !== $name && !str_contains($name, '\\')) {
            $this->tally->note(
                "The $what " . Syntax::quote($name) . ' is new, and keeps its capitals: it is not '
                . Syntax::quote($folded) . ' in reports, or when the site records.'
            );
        }
        return $this->names[$what][$folded] ??= $name;
    }

    /** A word without the slips of typing: full-width letters, and a full stop after it. */
    private static function clean(string $word): string
    {
        return rtrim(self::narrow($word), '.');
    }

    private static function narrow(string $text): string
    {
        return preg_match(self::FULL_WIDTH, $text) === 1 ? mb_convert_kana($text, 'as', 'UTF-8') : $text;
    }

    /** @param array<string, string> $row */
    private static function count(array $row, string $column): int
    {
        $text = $row[$column] ?? '';
        // An accountant's zero is a dash.
        $count = $text === '-' || ($text === '' && $column !== 'views') ? 0 : Cells::count($text);
        return $count ?? throw new InvalidArgumentException(
            "$column must be a whole number up to " . Views::COUNT_MAX . ', not ' . Syntax::quote($text)
        );
    }
}
