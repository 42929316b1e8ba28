<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Write;

use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Settings;
use Memcounter\RequestException;
use Memcounter\Sharding\Deployment;
use Memcounter\Wire\Connection;

/**
 * The way to one daemon. Every request starts with the guards on its shard label, and throws if those fail.
 * Callers put a semicolon before each command, and see only the fields of their own commands.
 *
 * @internal
 */
final class Channel
{
    /** @var list<string> */
    private readonly array $guards;

    /** @param string $route the key by which a proxy picks the daemon */
    public function __construct(
        private readonly Deployment $deployment,
        public readonly Connection $connection,
        public readonly string $route,
    ) {
        $this->guards = $deployment->guards();
    }

    /**
     * Has the daemon accept the configuration, unless it has done so within a day.
     *
     * @param string $host that of the request, if there is one
     */
    public function register(Settings $settings, string $host = ''): void
    {
        if ($this->read(";get {$settings->acceptedOn($host)}") !== ['1']) {
            $settings->store($this->deployment, $this->connection, $this->route, $host);
        }
    }

    /** @return list<string> the answers */
    public function read(string $commands): array
    {
        try {
            return $commands === '' ? [] : explode(';', $this->send($commands));
        } catch (RequestException $failure) {
            throw $failure->mayHaveBeenApplied ? new RequestException($failure->reason, false) : $failure;
        }
    }

    /**
     * @param list<string> $keys
     * @return array<string, int> by key; 0 for one that is missing
     */
    public function values(array $keys): array
    {
        $longest = max([0, ...array_map(strlen(...), $keys)]);
        $answers = [];
        foreach (array_chunk($keys, max(1, intdiv(Replies::REQUEST_BYTES, $longest + strlen(';get ')))) as $part) {
            array_push($answers, ...$this->read(';get ' . implode(';get ', $part)));
        }
        return array_combine($keys, array_map(intval(...), $answers));
    }

    /**
     * @param ?\Closure(): mixed $meanwhile short work to do while the daemon runs them, if there are any
     * @return ?array{int, string} the position and the letter of the first command that did nothing
     */
    public function write(string $commands, ?\Closure $meanwhile = null): ?array
    {
        return $commands === '' ? null : Replies::firstLetter($this->send($commands, $meanwhile));
    }

    private function send(string $commands, ?\Closure $meanwhile = null): string
    {
        $reply = $this->connection->request(implode(';', $this->guards) . $commands, $this->route, null, $meanwhile);
        $ofGuards = explode(';', $reply, count($this->guards) + 1);
        $fields = (string) array_pop($ofGuards);
        if (Replies::firstLetter(implode(';', $ofGuards)) !== null) {
            $this->deployment->checkWriter($this->route);
            $this->deployment->check();
            throw new RequestException("the shard label behind {$this->connection->address} has just changed", false);
        }
        return $fields;
    }
}
