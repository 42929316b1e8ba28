<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use Memcounter\Command;
use Memcounter\Key;
use Memcounter\Wire\Syntax;

/**
 * Tells whose a history is. An application is known by a hash of its secret and by its host. Either
 * may change, but one that shares neither with an owner is another application.
 *
 *     ROOT-APPLICATIONS-"owner"-SECRET-HOST
 *     ROOT-APPLICATIONS-"refused"-SECRET-HOST           so that it cannot read either, where it names no host
 *     ROOT-APPLICATIONS-"active"-SECRET-HOST-SETTINGS   has recorded within a day
 *
 * Where a host is not known, a new secret and a second application look alike. That one is let in,
 * and the owner is warned for as long as both are active. So it is with release 2.0.0, which names no
 * application, and only leaves a number under the branch when it finds none there.
 *
 * @internal
 */
final class Applications
{
    public const ACTIVE_SECONDS = 24 * 3600;

    /** A request can name any host, so each list has an end. */
    private const ENTRIES_MAX = 50;

    private readonly string $branch;

    /** @var array<int|string, list<array{int, string}>> by role: secrets and hosts */
    private array $entries = ['owner' => [], 'refused' => [], 'active' => []];

    private bool $hasOldRelease = false;

    /**
     * @param array<int|string, int> $counters what is stored
     * @param non-empty-list<string> $hosts this application's, the main one first; [''] if none is known
     */
    public function __construct(
        private readonly int $root,
        array $counters,
        private readonly int $secret,
        private readonly array $hosts,
    ) {
        $this->branch = "$root-" . Layout::APPLICATIONS;
        foreach (array_keys($counters) as $key) {
            if (str_starts_with("$key", "$this->branch-\"")) {
                [, , , $role, $itsSecret, $itsHost] = Key::split($key);
                $this->entries[$role][] = [(int) $itsSecret, (string) $itsHost];
            } elseif (str_starts_with("$key", "$this->branch-")) {
                $this->hasOldRelease = true;
            }
        }
    }

    /** Why this application may not use the history; null if it may. */
    public function complaint(): ?string
    {
        $hosts = array_values(array_filter(array_column($this->entries['owner'], 1)));
        $isForeign = $this->is('refused') || ($this->hosts !== [''] && $hosts !== []);
        if (!$isForeign || $this->is('owner') || array_intersect($this->hosts, $hosts) !== []) {
            return null;
        }
        return "the root $this->root holds the statistics of another application" . ($hosts ? " ($hosts[0])" : '')
            . ': give this one a root of its own (MEMCOUNTER_ROOT in Laravel). If they are yours, and both the secret'
            . ' and the domain are new, run "memcounter-analytics CONFIG claim" or "artisan memcounter:claim"';
    }

    /** A sentence for the owner if several applications are active, with or without this one. */
    public function warning(bool $withThis = false): ?string
    {
        $active = [...$this->entries['active'], ...$withThis ? [[$this->secret, $this->hosts[0]]] : []];
        $hosts = array_unique(array_filter(array_column($active, 1)));
        $start = "Within the last day, the root $this->root has been recorded to";
        return match (true) {
            count(array_unique(array_column($active, 0))) > 1 => "$start with different secrets. Unless you have just"
                . ' changed the secret, two applications share these statistics: give each a root of its own.',
            count($hosts) > 1 => "$start for " . implode(', ', array_slice($hosts, 0, 5)) . '. If these are one site,'
                . ' list them in its setting "hosts". If not, give each a root of its own.',
            $this->hasOldRelease && $this->entries['owner'] !== [] => "$start by release 2.0.0 of this library. Unless"
                . ' you have just upgraded, another application shares these statistics: give each a root of its own.',
            default => null,
        };
    }

    /** It fails if another process has added an owner meanwhile. */
    public function guard(): Command
    {
        return Command::below("$this->branch-\"owner\"-*", count($this->entries['owner']) + 1);
    }

    /** @return list<Command<int>> what every daemon should learn of this application; often nothing */
    public function news(): array
    {
        $key = fn (string $role): string => $this->key($role, $this->secret, $this->hosts[0]);
        if ($this->complaint() !== null) {
            $dismissal = [Command::set($key('refused'), 1), Command::del("$this->branch-\"active\"-$this->secret")];
            return $this->is('refused') ? [] : $dismissal;
        }
        $owners = $this->entries['owner'];
        $isNew = $this->hosts === ['']
            ? $owners === []
            : !in_array([$this->secret, $this->hosts[0]], $owners, true)
                && (count($owners) < self::ENTRIES_MAX || !$this->is('owner'));
        return $isNew ? [Command::set($key('owner'), 1)] : [];
    }

    /** @return list<Command<int>> what lets the next day show whether release 2.0.0 still records */
    public function reset(): array
    {
        return $this->hasOldRelease ? [Command::del("$this->branch-0.." . PHP_INT_MAX)] : [];
    }

    public function hasRoomForActive(): bool
    {
        return count($this->entries['active']) < self::ENTRIES_MAX;
    }

    /** @return list<Command<int>> what makes this application the only owner */
    public function claim(): array
    {
        $commands = [Command::del($this->branch)];
        $known = [...$this->entries['owner'], ...$this->entries['refused'], [$this->secret, $this->hosts[0]]];
        foreach ($known as [$secret, $host]) {
            $commands[] = Command::set($this->key($secret === $this->secret ? 'owner' : 'refused', $secret, $host), 1);
        }
        return $commands;
    }

    private function key(string $role, int $secret, string $host): string
    {
        return "$this->branch-\"$role\"-$secret-" . Syntax::level($host);
    }

    private function is(string $role): bool
    {
        return in_array($this->secret, array_column($this->entries[$role], 0), true);
    }
}
