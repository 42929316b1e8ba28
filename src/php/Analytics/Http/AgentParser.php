<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Http;

use DeviceDetector\ClientHints;
use DeviceDetector\DeviceDetector;
use Jaybizzle\CrawlerDetect\CrawlerDetect;
use Memcounter\ConfigurationException;
use Memcounter\Dimension\Table;
use Memcounter\Dimension\Vocabulary;

/**
 * Reads a user agent with two packages. Each knows bots that the other misses.
 *
 * @internal
 */
final class AgentParser
{
    private const PROGRAMS = ['library', 'feed reader'];

    private readonly CrawlerDetect $crawlers;
    private readonly DeviceDetector $detector;

    public function __construct(?string $cacheDirectory)
    {
        if (!class_exists(DeviceDetector::class) || !class_exists(CrawlerDetect::class)) {
            throw new ConfigurationException('reading user agents needs packages: install the library with Composer');
        }
        $this->crawlers = new CrawlerDetect([], '');
        $this->detector = new DeviceDetector();
        $this->detector->discardBotInformation();
        $this->detector->setCache(new RuleCache($cacheDirectory));
    }

    /**
     * @param array<string, string> $hints client hints by header
     * @return ?array{string, string, string} the values of device, browser and os; null for a bot
     */
    public function parse(#[\SensitiveParameter] string $agent, #[\SensitiveParameter] array $hints): ?array
    {
        if ($this->crawlers->isCrawler($agent) || str_contains($hints['Sec-CH-UA'] ?? '', 'HeadlessChrome')) {
            return null;
        }
        $this->detector->setUserAgent($agent);
        $this->detector->setClientHints($hints === [] ? null : ClientHints::factory($hints));
        $this->detector->parse();
        $client = (array) $this->detector->getClient();
        $system = (array) $this->detector->getOs();
        $kind = $client['type'] ?? null;
        if ($this->detector->isBot() || in_array($kind, self::PROGRAMS, true) || [$client, $system] === [[], []]) {
            return null;
        }
        $device = self::value(Table::DEVICES, $this->detector->getDeviceName());
        $os = self::value(Table::SYSTEMS, $system['name'] ?? '', $system['family'] ?? '');
        return [
            $device,
            self::value(Table::BROWSERS, $kind === 'mobile app' ? 'webview' : $client['name'] ?? ''),
            // In desktop mode, Android may call itself Linux in its hints too, and only its model gives it away.
            $os === 'linux' && $device !== 'desktop' && isset($hints['Sec-CH-UA-Model']) ? 'android' : $os,
        ];
    }

    /** @param array<string, list<string>> $table */
    private static function value(array $table, string $name, string $family = ''): string
    {
        $value = $name === '' ? '' : (new Table($table))->value(strtolower($name));
        return $value === Vocabulary::OTHER ? (new Table($table))->value(strtolower($family)) : $value;
    }
}
