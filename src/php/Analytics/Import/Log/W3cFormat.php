<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Log;

/**
 * The W3C's extended format, as IIS and CloudFront write it. Its times are in UTC.
 *
 * @internal
 */
final class W3cFormat implements Format
{
    private const NEEDED = ['date', 'time', 'cs-uri-stem'];
    private const TIME = '/^(\d{4})-(0[1-9]|1[0-2])-(\d\d) (\d\d:\d\d)(?:$|:)/D';
    private const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

    /** @var list<string> from the last #Fields, which IIS writes again at each start */
    private array $names = [];

    public function read(#[\SensitiveParameter] string $line): array|bool
    {
        $line = trim($line, " \r");
        if (str_starts_with($line, '#')) {
            if (stripos($line, '#Fields:') === 0) {
                $this->names = preg_split('/\s+/', strtolower(trim(substr($line, strlen('#Fields:'))))) ?: [];
            }
            return true;
        }
        $values = str_contains($line, "\t") ? explode("\t", $line) : preg_split('/ +/', $line);
        if (!$values || count($values) !== count($this->names) || array_diff(self::NEEDED, $this->names) !== []) {
            return false;
        }
        $fields = array_combine($this->names, $values);
        $isCloudFront = isset($fields['x-edge-location']) || isset($fields['x-host-header']);
        if (preg_match(self::TIME, "$fields[date] $fields[time]", $time) !== 1) {
            return false;
        }
        $query = $fields['cs-uri-query'] ?? '-';
        $target = $fields['cs-uri-stem'] . ($query === '-' ? '' : "?$query");
        $agent = $fields['cs(user-agent)'] ?? null;
        return [
            // A log that is still being written may end within the last field.
            substr($line, 0, strlen($line) - strlen(end($values))),
            $fields['x-host-header'] ?? $fields['cs-host'] ?? ($isCloudFront ? null : $fields['cs(host)'] ?? null),
            $fields['c-ip'] ?? '-',
            "$time[3]/" . self::MONTHS[(int) $time[2] - 1] . "/$time[1]:$time[4]",
            ' +0000',
            $fields['cs-method'] ?? 'GET',
            // CloudFront encodes the percent signs of a target once more.
            addcslashes($isCloudFront ? preg_replace('/%25(?=[0-9a-f]{2})/i', '%', $target) ?? $target : $target, '\\'),
            sprintf('%03d', (int) ($fields['sc-status'] ?? 200)),
            $fields['cs(referer)'] ?? $fields['cs(referrer)'] ?? '',
            $agent === null ? null : addcslashes(self::agent($agent, $isCloudFront), '\\'),
            // What reaches CloudFront has no proxy of the site's before it.
            $isCloudFront ? null : strtr($fields['x-forwarded-for'] ?? $fields['cs(x-forwarded-for)'] ?? '', '+', ' '),
            $fields['sc-content-type'] ?? '',
        ];
    }

    private static function agent(#[\SensitiveParameter] string $logged, bool $isCloudFront): string
    {
        return $isCloudFront ? rawurldecode(rawurldecode($logged)) : strtr($logged, '+', ' ');
    }
}
