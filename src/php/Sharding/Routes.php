<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

use InvalidArgumentException;
use Memcounter\Key;
use Memcounter\Wire\Syntax;

/**
 * Which levels of each root's keys pick their shard, and which branches every shard has.
 *
 * The rules become one regular expression, which takes a whole page of a list apart in one call.
 * A loop over the keys in PHP would take most of the time that writes are stopped for.
 *
 * @internal
 */
final class Routes
{
    /** A level of a key as a reply spells it. A sketch's inner levels are none, so it moves in one piece. */
    private const LEVEL = '(?:[0-9]++|(?!' . Sketch::WORD_LEVELS . ')"[^"]*+")';
    private const END_OF_LEVEL = '(?=[-=])';

    /** The levels of a Redis client's key, without a hash's field: numbers, or text up to its closing level. */
    private const REDIS_KEY
        = '(?|([0-9]++(?:-[0-9]++)*+)(?==|-":-")|((?:' . self::LEVEL . '-)+?)":[0-9]*+"(*MARK:text))';

    /** @var array<int|string, true> the roots that have a rule of their own */
    private array $roots = [];

    /** Matches a pair, and captures its routing levels, its key and its value. */
    private readonly string $expression;

    /**
     * @param list<string> $routes ROOT=LEVEL, ROOT=FIRST-LAST, ROOT=all or ROOT=redis; levels count from 1
     * @param list<string> $copied keys of counters or branches
     */
    public function __construct(array $routes, array $copied)
    {
        // Each choice captures the routing levels, and the first that fits wins.
        $choices = [];
        foreach ($copied as $key) {
            $choices[] = self::exactly(Key::join(Key::split($key))) . '()';
        }
        $otherRoots = '(*FAIL)';
        foreach ($routes as $route) {
            [$root, $levels] = $this->parse($route);
            if ($root === '*') {
                $otherRoots = $levels;
            } else {
                $choices[] = '(?=' . self::exactly($root) . ")$levels";
            }
        }
        $ownRoots = array_map(static fn (int|string $root): string => self::exactly("$root"), array_keys($this->roots));
        $choices[] = '(?!' . implode('|', [...$ownRoots, '(*FAIL)']) . ")$otherRoots";
        $this->expression = '/\G,?+(?=(?|' . implode('|', $choices) . '))([^=]++)=([^,]++)/';
    }

    /** @param string $pairs the answer of a list */
    public function read(string $pairs): Page
    {
        $this->checkCount($pairs, (int) preg_match_all($this->expression, $pairs, $parts));
        $routes = $parts[1];
        foreach (array_keys($parts['MARK'] ?? []) as $row) {
            $routes[$row] = self::redisKey($routes[$row]);
        }
        return new Page($parts[2], $parts[3], $routes);
    }

    /** Throws unless a rule covers every key in the answer of a list. */
    public function check(string $pairs): void
    {
        $this->checkCount($pairs, (int) preg_match_all($this->expression, $pairs));
    }

    private function checkCount(string $pairs, int $covered): void
    {
        if ($covered <= substr_count($pairs, ',')) {
            $key = explode('=', explode(',', $pairs)[$covered])[0];
            throw new InvalidArgumentException(
                isset($this->roots[Syntax::split($key)[0]]) || isset($this->roots['*'])
                    ? "the key $key is too short for the --route of its root, or is not of its kind"
                    : "no --route or --copy covers the key $key"
            );
        }
    }

    /** @return array{string, string} the root, and an expression that captures the routing levels of a key */
    private function parse(string $route): array
    {
        $valid = preg_match('/^(.+)=(?:all|redis|([1-9][0-9]?)(?:-([1-9][0-9]?))?)$/sD', $route, $parts) === 1;
        $root = ($parts[1] ?? '') === '*' ? '*' : self::spell($parts[1] ?? '');
        $first = (int) ($parts[2] ?? 1);
        $last = (int) ($parts[3] ?? $first);
        if (!$valid || $last < $first || isset($this->roots[$root])) {
            throw new InvalidArgumentException(
                Syntax::quote($route) . ' is not a route: give each root once, as in 1=2, 9000=5-6 or views=all'
            );
        }
        $this->roots[$root] = true;
        if (str_ends_with($route, '=redis')) {
            return [$root, self::REDIS_KEY];
        }
        $skipped = '(?:' . self::LEVEL . '-){' . ($first - 1) . '}';
        $further = isset($parts[2]) ? '{' . ($last - $first) . '}' : '*+';
        return [$root, "$skipped(" . self::LEVEL . '(?:-' . self::LEVEL . ")$further)"];
    }

    /**
     * Puts a text key together again, as one name. doc/redis.md says how the daemon took it apart.
     *
     * @param string $levels with a final dash
     */
    private static function redisKey(string $levels): string
    {
        $parts = str_replace('"', '', Syntax::split(substr($levels, 0, -1)));
        if (str_starts_with($parts[0], ':')) {
            array_shift($parts); // the number of a database
        }
        $key = array_shift($parts);
        foreach ($parts as $part) {
            $key .= str_starts_with($part, ':') ? $part : ":$part";
        }
        return "\"$key\"";
    }

    /** Spells a level as a reply does. A name may come without its quotes, which a shell takes away. */
    private static function spell(string $level): string
    {
        return Syntax::level(Syntax::isKeyLevel($level) ? Syntax::readLevel($level) : $level);
    }

    private static function exactly(string $key): string
    {
        return preg_quote($key, '/') . self::END_OF_LEVEL;
    }
}
