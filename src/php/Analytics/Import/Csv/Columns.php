<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Csv;

use InvalidArgumentException;
use Memcounter\Dimension\Text;
use Memcounter\Wire\Syntax;

/**
 * Knows columns by their headings: ours, and those of Google Analytics 4, Plausible, Matomo and spreadsheets.
 *
 * @internal
 */
final class Columns
{
    /** By our name: other headings, in lower case and without signs. Of several in one file, the first wins. */
    private const HEADINGS = [
        'date' => ['day', 'datetime', 'timestamp', 'period', 'datum', 'fecha', 'data', 'дата'],
        'nthday' => [],
        'views' => [
            'pageviews', 'screenpageviews', 'nbhits', 'nbpageviews', 'totalviews', 'viewcount', 'hits', 'count',
            'aufrufe', 'seitenansichten', 'vues', 'vistas', 'перегляди',
        ],
        'deduplicated' => ['deduplicatedviews'],
        'unique' => ['uniqueviews', 'uniquepageviews', 'nbuniqpageviews'],
        'visitors' => ['uniquevisitors', 'nbuniqvisitors', 'totalusers', 'activeusers', 'users'],
        'type' => ['subjecttype'],
        'id' => [
            'subjectid', 'metadataurl', 'page', 'path', 'pagepath', 'pagepathquerystring', 'pagepathandscreenclass',
            'pagepathquerystringandscreenclass', 'pagelocation', 'fullpageurl', 'pageurl', 'url', 'slug',
        ],
        'label' => [],
        'metric' => [],
        'host' => ['hostname'],
        'medium' => ['utmmedium', 'sessionmedium', 'firstusermedium'],
        'locale' => ['languagecode', 'language', 'lang'],
        'country' => ['countryid', 'countrycode'],
        'device' => ['devicecategory', 'devicetype'],
        'browser' => [],
        'os' => ['operatingsystem', 'system'],
        'source' => [
            'sessionsourcemedium', 'sourcemedium', 'sessionsource', 'firstusersourcemedium', 'firstusersource',
            'utmsource', 'channel', 'sessiondefaultchannelgroup', 'sessionprimarychannelgroupdefaultchannelgroup',
        ],
        'referrer' => ['referer', 'pagereferrer', 'referringsite'],
        'campaign' => ['utmcampaign', 'campaignname', 'sessioncampaign', 'sessioncampaignname', 'firstusercampaign'],
    ];

    /** @var array<int|string, list<string>> by name: the bare headings that it may have */
    private array $headings = [];

    /**
     * @param list<string> $dimensions the names of all of them
     * @param array<string, string> $given headings by name, which the user has stated
     */
    public function __construct(array $dimensions, private readonly array $given)
    {
        $usual = self::HEADINGS + array_fill_keys($dimensions, []);
        foreach ($given as $name => $heading) {
            $this->headings[$name] = isset($usual[$name]) ? [self::bare($heading)] : throw new InvalidArgumentException(
                Syntax::quote("$name") . ' is none of date, views, deduplicated, type, id, metric, host, '
                . implode(', ', $dimensions)
            );
        }
        $taken = array_map(self::bare(...), [...$dimensions, ...array_values($given)]);
        foreach ($usual as $name => $others) {
            $this->headings[$name] ??= [self::bare("$name"), ...array_diff($others, $taken)];
        }
    }

    /**
     * @param list<string> $fields a row that may be the header
     * @return array<int, string> the names of the columns that are used, by their place
     */
    public function find(array $fields): array
    {
        $bare = array_filter(array_map(self::bare(...), $fields), static fn (string $text): bool => $text !== '');
        $columns = [];
        foreach ($this->headings as $name => $headings) {
            $found = array_intersect($headings, array_diff_key($bare, $columns));
            if ($found !== []) {
                $columns[(int) array_search(current($found), $bare, true)] = "$name";
            }
        }
        return $columns;
    }

    /**
     * @param list<string> $fields the header
     * @param array<int, string> $columns what find() has made of it
     */
    public function check(array $fields, array $columns): void
    {
        foreach (array_diff_key($this->given, array_flip($columns)) as $heading) {
            throw new InvalidArgumentException('there is no column ' . Syntax::quote($heading));
        }
        $counts = array_count_values(array_map(self::bare(...), $fields));
        foreach ($columns as $place => $name) {
            if ($counts[self::bare($fields[$place])] > 1) {
                throw new InvalidArgumentException("there are two columns named $name");
            }
        }
    }

    private static function bare(string $heading): string
    {
        return (string) preg_replace('/[^\pL\pN]+/u', '', Text::fold($heading));
    }
}
