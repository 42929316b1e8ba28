<?php

declare(strict_types=1);

namespace Memcounter;

use InvalidArgumentException;
use Memcounter\Sharding\Label;
use Memcounter\Sharding\Totals;
use Memcounter\Sharding\Uniques;
use Memcounter\Wire\ProxyConnection;
use Memcounter\Wire\Settings;
use Memcounter\Wire\Syntax;

/**
 * Daemons behind twemproxy. Writes go through the proxy, and queries to every daemon.
 *
 * @phpstan-import-type AnyKey from Command
 * @phpstan-import-type AnyPattern from Command
 */
final class Shards
{
    /** The commands whose answers from single shards cannot be put together, with their first argument. */
    private const NEEDS_ALL_MATCHES = '/^(distinct|rank|uniques|atleast|below) ((?:"[^"]*+"|[^ "]++)++)/';

    /** @internal */
    public readonly ProxyConnection $proxy;

    /** @var list<Client> */
    public readonly array $daemons;

    /**
     * The other arguments are those of Client, and apply to the proxy and to each daemon.
     *
     * @param string $proxy the proxy's address
     * @param array<string> $daemons the native address of every shard, in any order
     * @param array<string, mixed> $tls for those of the addresses that are tls://
     */
    public function __construct(
        string $proxy,
        array $daemons,
        float $timeout = 1.0,
        bool $persistent = false,
        #[\SensitiveParameter] ?string $password = null,
        #[\SensitiveParameter] array $tls = [],
    ) {
        if ($daemons === []) {
            throw new InvalidArgumentException('the list of shards is empty');
        }
        $tlsOf = static fn (string $address): array => Settings::isTls($address) ? $tls : [];
        $this->proxy = new ProxyConnection($proxy, new Settings($timeout, $persistent, $password, $tlsOf($proxy)));
        $this->daemons = array_map(
            static fn (string $each): Client => new Client($each, $timeout, $persistent, $password, $tlsOf($each)),
            array_values($daemons),
        );
    }

    /**
     * As Client::batch(), on the shard of the given levels: those that a Redis client puts in braces.
     * It refuses a distinct, rank, uniques or guard whose pattern does not have those levels.
     *
     * @template K of array-key
     * @template T of int|string|array<mixed>|null
     * @param AnyKey $route
     * @param array<K, Command<T>> $commands
     * @return array<K, T|Status>
     */
    public function batch(int|string|array $route, array $commands): array
    {
        $text = Syntax::route($route);
        foreach ($commands as $command) {
            if ($command instanceof Command && preg_match(self::NEEDS_ALL_MATCHES, $command->text, $parts) === 1) {
                self::checkOnOneShard($parts[1], Syntax::split($parts[2]), $route);
            }
        }
        return $this->proxy->batch($commands, $text);
    }

    /**
     * As Client::charge(), on the shard of the routing levels, which both keys must have.
     *
     * @param AnyKey $route
     * @param AnyKey $key
     * @param AnyKey $event
     */
    public function charge(
        int|string|array $route,
        int|string|array $key,
        int|float|string $amount,
        int|string|array $event,
        int|float|string|null $cap = null,
        int $seconds = 86_400,
    ): Charge {
        return Charge::request($this->proxy, Syntax::route($route), $key, $amount, $event, $cap, $seconds);
    }

    /**
     * As Client::limit(), on the shard of the routing levels.
     *
     * @param AnyKey $route
     * @param AnyKey $key
     */
    public function limit(
        int|string|array $route,
        int|string|array $key,
        int $limit,
        int $seconds,
        int $cost = 1,
    ): Decision {
        return Decision::request($this->proxy, Syntax::route($route), $key, $limit, $seconds, $cost);
    }

    /** @param AnyPattern $pattern */
    public function sum(int|string|array $pattern): int|string
    {
        $text = Syntax::pattern($pattern);
        return (new Totals($this->wholeSet()))->sum($text);
    }

    /**
     * @param AnyPattern $pattern
     * @return array<int|string, int|string> as from Client::group()
     */
    public function group(int|string|array $pattern, int $depth): array
    {
        $text = Syntax::pattern($pattern);
        return (new Totals($this->wholeSet()))->group($text, $depth);
    }

    /**
     * As Client::top(). It fetches every shard's groups, so none may have more than one reply holds.
     *
     * @param AnyPattern $pattern
     * @return array<int|string, int|string>
     */
    public function top(int|string|array $pattern, int $depth, int $limit = 10, int $skip = 0): array
    {
        Command::top($pattern, $depth, $limit, $skip); // checks the arguments
        return (new Totals($this->wholeSet()))->top(Syntax::pattern($pattern), $depth, $limit, $skip);
    }

    /**
     * As Client::uniques(), with the very estimate that one daemon with all the sketches would give.
     *
     * @param AnyPattern $pattern
     * @return ($depth is null ? int : array<int|string, int>)
     */
    public function uniques(int|string|array $pattern, ?int $depth = null): int|array
    {
        $text = Syntax::pattern($pattern);
        if ($depth !== null) {
            Syntax::depth($depth);
        }
        $uniques = new Uniques($this->wholeSet());
        return $depth === null ? $uniques->total($text) : $uniques->byLevel($text, $depth);
    }

    /** @return list<Client> */
    private function wholeSet(): array
    {
        Label::checkSetIfLabelled($this->daemons);
        return $this->daemons;
    }

    /**
     * @param list<string> $pattern levels as they are spelled
     * @param AnyKey $route
     */
    private static function checkOnOneShard(string $command, array $pattern, int|string|array $route): void
    {
        $levels = array_map(
            static fn (string $level): int|string|null => Syntax::isKeyLevel($level) ? Syntax::readLevel($level) : null,
            $pattern,
        );
        if (($command === 'atleast' || $command === 'below') && !in_array(null, $levels, true)) {
            return;
        }
        $routing = Key::split(Syntax::key($route));
        foreach (array_keys($levels) as $first) {
            if (array_slice($levels, $first, count($routing)) === $routing) {
                return;
            }
        }
        throw new InvalidArgumentException(
            "$command would see only one shard's part of " . Syntax::quote(implode('-', $pattern))
            . ': its pattern must have the routing levels, ' . Syntax::quote(Syntax::key($route))
            . ($command === 'uniques' ? '; Shards::uniques() asks every shard' : '')
        );
    }
}
