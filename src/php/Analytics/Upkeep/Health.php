<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Upkeep;

use Memcounter\Analytics\Http\Address;
use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Report\Reader;
use Memcounter\Analytics\Store;
use Memcounter\Command;

/**
 * Finds the mistakes of a set-up that make figures wrong without making anything fail.
 *
 * @internal
 */
final class Health
{
    /** Fewer say nothing about a day. */
    private const REQUESTS_MIN = 3;

    private const PROXY = 'Every visitor has the same private address. If the site is public, a proxy is in the way,'
        . ' and visitors and countries are wrong. Set the Site\'s addressHeader, or Laravel\'s trusted proxies.';

    public function __construct(private readonly Store $store)
    {
    }

    /**
     * @param list<int> $dates today and yesterday
     * @return list<string>
     */
    public function warnings(array $dates): array
    {
        $reader = new Reader($this->store, isLong: false);
        $commands = [$this->store->settings->read()];
        foreach ($dates as $date) {
            $commands[] = Command::group($this->store->quotas->day($date) . '-' . Layout::NETWORKS, Layout::ID_DEPTH);
        }
        $settings = [];
        $days = [];
        foreach ($reader->daemons as $daemon) {
            $results = array_map(Replies::pairs(...), $reader->ask($daemon, $commands));
            $settings += array_shift($results);
            foreach ($results as $day => $networks) {
                foreach ($networks as $network => $requests) {
                    $days[$day][$network] = ($days[$day][$network] ?? 0) + $requests;
                }
            }
        }
        ksort($days);
        return array_values(array_filter([
            self::isBehindProxy($days) ? self::PROXY : null,
            $this->store->settings->applications($settings)->warning(),
        ]));
    }

    /** @param array<int, array<int|string, int>> $days the latest first: requests by their kind of address */
    private static function isBehindProxy(array $days): bool
    {
        foreach ($days as $networks) {
            if (isset($networks[Address::PUBLIC]) || count($networks) > 1) {
                return false;
            }
            if (array_sum($networks) >= self::REQUESTS_MIN) {
                return true;
            }
        }
        return false;
    }
}
