<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

use Memcounter\Client;
use Memcounter\Wire\Syntax;
use RuntimeException;

/**
 * Reads all of a daemon in bulk. Keys stay the text that the daemon gave, so they need no check.
 *
 * @internal
 */
final class Source
{
    /** Counters. Longer pages are slower, since twemproxy takes a 16 KB buffer for each request in flight. */
    private const PAGE = 1000;

    /** Every root but the label's: the numbers, then the names. */
    private const ROOTS = [Label::OTHER_ROOTS, '""*'];

    private const LAST_LEVEL = '/-(?:[0-9]++|"[^"]*+")$/D';

    public function __construct(private readonly Client $daemon)
    {
    }

    /** @return \Generator<string> answers of list, none of them empty */
    public function pages(): \Generator
    {
        foreach (self::ROOTS as $pattern) {
            $after = '';
            while (($pairs = $this->daemon->connection->request("list $pattern " . self::PAGE . $after)) !== 'N') {
                if (!str_contains($pairs, '=')) {
                    $address = $this->daemon->connection->address;
                    throw new RuntimeException("$address answered a list with " . Syntax::quote($pairs));
                }
                yield $pairs;
                $comma = strrpos($pairs, ',');
                $after = ' ' . strstr($comma === false ? $pairs : substr($pairs, $comma + 1), '=', true);
            }
        }
    }

    /**
     * @param list<string> $keys
     * @return array<int|string, string> by key: ";expire KEY SECONDS" for its branches and itself, where any expires
     */
    public function deadlines(array $keys): array
    {
        $parents = preg_filter(self::LAST_LEVEL, '', $keys);
        $inherited = $parents === [] ? [] : $this->deadlines(array_values(array_unique($parents)));
        $commands = [];
        foreach ($this->ask('ttl', $keys) as $row => $seconds) {
            $above = $inherited[$parents[$row] ?? ''] ?? '';
            if ($seconds !== 'N') {
                $commands[$keys[$row]] = "$above;expire $keys[$row] $seconds";
            } elseif ($above !== '') {
                $commands[$keys[$row]] = $above;
            }
        }
        return $commands;
    }

    /**
     * @param list<string> $keys
     * @return list<string> the command's answer for each key
     */
    public function ask(string $command, array $keys): array
    {
        // A key from a reply has no semicolon, so the text can be cut at any.
        $text = "$command " . implode(";$command ", $keys) . ';';
        $replies = '';
        for ($start = 0; $start < strlen($text); $start = $end + 1) {
            $end = strrpos(substr($text, $start, Syntax::REQUEST_BYTES), ';')
                ?: throw new RuntimeException('a key is too long to copy: ' . Syntax::quote(substr($text, $start)));
            $end += $start;
            $replies .= $this->daemon->connection->request(substr($text, $start, $end - $start + 1));
        }
        return explode(';', substr($replies, 0, -1));
    }
}
