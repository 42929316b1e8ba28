<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use Memcounter\Command;
use Memcounter\ConfigurationException;
use Memcounter\CustomDimension;
use Memcounter\Key;
use Memcounter\RequestException;
use Memcounter\Sharding\Deployment;
use Memcounter\Site;
use Memcounter\Status;
use Memcounter\Wire\Connection;
use Memcounter\Wire\Syntax;

/**
 * What gives history its meaning, and so is stored with it: the zone, and the place of each custom
 * dimension. Settings are only ever added. So a configuration that has agreed with them, and whose
 * application may use the history, leaves its fingerprint on the daemon. For a day, one guard checks that.
 *
 * @internal
 * @phpstan-type Setting array{int, string}
 */
final class Settings
{
    public const ZONE = 0;

    /** A host without www. and without the usual port. */
    private const HOST = '~^(?:https?://)?(?:www\.)?([\w.:[\]-]{1,100}?)\.?(?::80|:443)?(?:/|$)~D';

    /** The key of this configuration's fingerprint, where there is no request. */
    public readonly string $accepted;

    /** @var array<int, string> names by place */
    private array $own;

    /** @var list<string> */
    private array $hosts = [];
    private readonly int $fingerprint;

    /**
     * @param list<CustomDimension> $dimensions
     * @param int $secret a short hash of it
     */
    public function __construct(
        private readonly int $root,
        string $zone,
        array $dimensions,
        private readonly int $secret,
        private readonly Site $site,
    ) {
        $this->own = [self::ZONE => $zone];
        foreach ($dimensions as $dimension) {
            $this->own[$dimension->place] = $dimension->name;
        }
        // Every new Laravel application calls itself localhost, so that tells none from another.
        $this->hosts = array_values(array_diff(array_map(self::host(...), $site->hosts), ['', 'localhost']));
        $this->fingerprint = crc32(serialize($this->own));
        $this->accepted = $this->key($this->hosts[0] ?? '');
    }

    /** @param string $host that of a request. It counts only where none is configured. */
    public function acceptedOn(string $host): string
    {
        return $host === '' || $this->hosts !== [] ? $this->accepted : $this->key(self::host($host));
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
    public function check(array $counters, string $host = ''): array
    {
        $complaint = $this->applications($counters, $host)->complaint();
        if ($complaint !== null) {
            throw new ConfigurationException($complaint);
        }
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

    /** Checks the settings of the daemon behind a connection, and stores those that it lacks and the fingerprint. */
    public function store(Deployment $deployment, Connection $connection, string $route, string $host = ''): void
    {
        $branch = "$this->root-" . Layout::SETTINGS;
        $accepted = $this->acceptedOn($host);
        do {
            $counters = Replies::pairs($connection->batch([$this->read()], $route)[0]);
            $applications = $this->applications($counters, $host);
            if ($applications->complaint() !== null) {
                self::tellAll($deployment, $applications->news());
            }
            $names = array_replace($this->own, array_column($this->check($counters, $host), 1, 0));
            // The guards fail if another process has added a setting or an owner meanwhile.
            $commands = [Command::below("$branch-*", count($this->inThisLayout($counters)) + 1)];
            array_push($commands, $applications->guard(), ...$applications->news(), ...$applications->reset());
            foreach ($names as $place => $name) {
                $commands[] = Command::set("$branch-$place-" . Syntax::level($name), 1);
            }
            $isNoted = $accepted === $this->accepted || $applications->hasRoomForActive();
            $note = [Command::set($accepted, 1), Command::expire($accepted, Applications::ACTIVE_SECONDS)];
            $results = $connection->batch([...$commands, ...$isNoted ? $note : []], $route);
        } while (in_array(Status::Failed, $results, true));
        if (in_array(Status::Conflict, $results, true)) {
            throw Replies::foreign($this->root);
        }
        if (count($deployment->daemons) > 1) {
            self::tellAll($deployment, $applications->news());
        }
        $warning = $isNoted ? $applications->warning(withThis: true) : null;
        if ($warning !== null) {
            $this->site->report(new \RuntimeException($warning));
        }
    }

    /** @param array<int|string, int> $counters */
    public function applications(array $counters, string $host = ''): Applications
    {
        return new Applications($this->root, $counters, $this->secret, $this->hosts ?: [self::host($host)]);
    }

    /** @param list<Command<int>> $commands */
    private static function tellAll(Deployment $deployment, array $commands): void
    {
        $request = implode(';', [...$deployment->guards(), ...array_column($commands, 'text')]);
        foreach ($commands === [] ? [] : $deployment->daemons as $daemon) {
            try {
                $daemon->connection->request($request);
            } catch (RequestException) {
                // A shard that is down must not stop the views of the others.
            }
        }
    }

    private static function host(string $given): string
    {
        return \preg_match(self::HOST, \strtolower($given), $parts) === 1 ? $parts[1] : '';
    }

    private function key(string $host): string
    {
        return "$this->root-" . Layout::APPLICATIONS . "-\"active\"-$this->secret-\"$host\"-$this->fingerprint";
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
