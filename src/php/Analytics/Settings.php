<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use Memcounter\Command;
use Memcounter\ConfigurationException;
use Memcounter\CustomDimension;
use Memcounter\Key;
use Memcounter\Status;
use Memcounter\Wire\Connection;
use Memcounter\Wire\Syntax;

/**
 * What gives history its meaning, and so is stored with it: the zone, and the place of each custom
 * dimension. Settings are only ever added. So a configuration that has once agreed with them leaves
 * its fingerprint on the daemon, and from then on one guard checks it.
 *
 * @internal
 * @phpstan-type Setting array{int, string}
 */
final class Settings
{
    public const ZONE = 0;

    /** The key of this configuration's fingerprint. */
    public readonly string $accepted;

    /** @var array<int, string> names by place */
    private array $own;

    /** @param list<CustomDimension> $dimensions */
    public function __construct(private readonly int $root, string $zone, array $dimensions)
    {
        $this->own = [self::ZONE => $zone];
        foreach ($dimensions as $dimension) {
            $this->own[$dimension->place] = $dimension->name;
        }
        $this->accepted = "$root-" . Layout::ACCEPTED . '-' . crc32(serialize($this->own));
    }

    /** The one command whose result check() takes. */
    public function read(): Command
    {
        return Command::list("$this->root-0-1..5");
    }

    /**
     * Throws unless the configuration agrees with what is stored, in either layout.
     *
     * @param array<int|string, int> $counters
     * @return list<Setting> the stored settings: a place or ZONE, and its name
     */
    public function check(array $counters): array
    {
        $stored = LayoutOne::settings($this->root, $counters);
        foreach ($this->inThisLayout($counters) as $key) {
            [, , , $place, $name] = Key::split($key);
            $stored[] = [(int) $place, (string) $name];
        }
        foreach ($stored as [$place, $name]) {
            $complaint = $place === self::ZONE ? $this->againstZone($name) : $this->againstDimension($place, $name);
            if ($complaint !== null) {
                throw new ConfigurationException($complaint);
            }
        }
        return $stored;
    }

    /** Checks the settings of one daemon, and stores those that it lacks. */
    public function store(Connection $connection, string $route): void
    {
        $branch = "$this->root-" . Layout::SETTINGS;
        do {
            $counters = Replies::pairs($connection->batch([$this->read()], $route)[0]);
            $names = array_replace($this->own, array_column($this->check($counters), 1, 0));
            // The guard fails if another process has added a setting meanwhile.
            $commands = [Command::below("$branch-*", count($this->inThisLayout($counters)) + 1)];
            foreach ($names as $place => $name) {
                $commands[] = Command::set("$branch-$place-" . Syntax::level($name), 1);
            }
            $results = $connection->batch($commands, $route);
        } while ($results[0] === Status::Failed);
        if (in_array(Status::Conflict, $results, true)) {
            throw Replies::foreign($this->root);
        }
    }

    /**
     * @param array<int|string, int> $counters
     * @return array<string> keys
     */
    private function inThisLayout(array $counters): array
    {
        $branch = "$this->root-" . Layout::SETTINGS . '-';
        return array_filter(
            array_map(strval(...), array_keys($counters)),
            static fn (string $key): bool => str_starts_with($key, $branch),
        );
    }

    private function againstZone(string $stored): ?string
    {
        $zone = $this->own[self::ZONE];
        $hint = extension_loaded('intl') ? '' : '. If this system has dropped its name, install the extension intl';
        return Zone::same($stored, $zone)
            ? null
            : "the days of this history are those of $stored, not of $zone: keep that time zone, or start a new"
                . " history under another root$hint";
    }

    private function againstDimension(int $place, string $stored): ?string
    {
        $ownName = $this->own[$place] ?? $stored;
        $ownPlace = array_search($stored, array_slice($this->own, 1, preserve_keys: true), true) ?: $place;
        return match (true) {
            $ownName !== $stored => "in this history, place $place belongs to the dimension $stored, not to $ownName",
            $ownPlace !== $place => "in this history, the dimension $stored has place $place, not $ownPlace",
            default => null,
        };
    }
}
