<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use Memcounter\ConfigurationException;
use Memcounter\RequestException;
use Memcounter\Status;

/**
 * Takes the expected value out of a command's result, and turns any other into an exception.
 *
 * @internal
 */
final class Replies
{
    /** The most text that goes into one request, with room for the echo and the guards. */
    public const REQUEST_BYTES = 60_000;

    /** A missing counter reads as 0. */
    public static function number(mixed $result): int
    {
        return is_int($result) || $result === null ? (int) $result : throw self::failure($result);
    }

    /**
     * @param array<mixed> $results
     * @return list<int>
     */
    public static function numbers(array $results): array
    {
        return array_map(self::number(...), array_values($results));
    }

    /** @return array<int|string, int> */
    public static function pairs(mixed $result): array
    {
        /** @var array<int|string, int> */
        return is_array($result) ? $result : throw self::failure($result);
    }

    /** @return ?array{int, string} the position and the letter of the first command that did nothing */
    public static function firstLetter(string $reply): ?array
    {
        return \preg_match('/[^0-9;-]/', $reply, $letter, \PREG_OFFSET_CAPTURE) === 1
            ? [\substr_count($reply, ';', 0, $letter[0][1]), $letter[0][0]]
            : null;
    }

    public static function notStored(int $root, string $letter): RequestException
    {
        $cause = Status::tryFrom($letter)?->reason() ?? 'the reply is unreadable';
        return new RequestException("a part of the view was not stored under the root $root: $cause", true);
    }

    public static function foreign(int $root): ConfigurationException
    {
        return new ConfigurationException("other counters use the root $root: give Analytics another");
    }

    private static function failure(mixed $result): RequestException
    {
        $cause = $result instanceof Status ? $result->reason() : 'the reply is unreadable';
        return new RequestException("the request failed: $cause", false);
    }
}
