<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Command;
use Memcounter\Key;
use Memcounter\Level;
use Memcounter\Status;
use Memcounter\Tests\Support\TestCase;

final class NamesTest extends TestCase
{
    /** Names that look like syntax, or that PHP likes to take for something else. */
    private const AWKWARD = [
        '', ' ', '*', '..', '1..9', '1-2', '-', '-5', '-0', '00', '042', '+1', '1.0', '1e3', ' 1', '1 ', "1\n", 'null',
        '18446744073709551616', '-9223372036854775808', '"', '""', '"*', '";del *;inc "', "\ndel *\n", "\r", "\0",
        '\\', '\x41', '\n', 'a=1,b=2', 'N', 'x HTTP/1.1', '{', '{a}', "\x7f", "\xff\xfe", 'Київ',
    ];

    public function testAnArrayIsAKey(): void
    {
        $daemon = $this->daemon();
        $client = $daemon->client();
        $this->assertSame(5, $client->inc(['views', 20261024, '/blog/a'], 5));
        $this->assertSame(6, $client->inc(['views', '20261024', new \SplFileInfo('/blog/a')]));
        $this->assertSame(6, $client->get('"views"-20261024-"/blog/\x61"'));
        $this->assertSame('"views"-20261024-"/blog/a"=6', $daemon->ask('list *'));
        $this->assertSame([1, 2], [$client->inc([1, 2]), $client->inc('1-2')]);
    }

    public function testAnyStringIsOneLevelAndComesBack(): void
    {
        $client = $this->daemon()->client();
        mt_srand(1);
        $randomByte = fn () => chr(mt_rand(0, 1) ? mt_rand(0, 255) : ord('"\\x-*.;0'[mt_rand(0, 7)]));
        $random = array_map(fn () => '/' . implode(array_map($randomByte, range(0, mt_rand(0, 9)))), range(1, 300));
        $names = array_unique([...self::AWKWARD, ...$random, str_repeat('"', 1024), str_repeat('x', 1024)]);
        sort($names, SORT_STRING);
        foreach ($names as $place => $name) {
            $this->assertSame($place, $client->inc([1, $name, 7], $place));
            $this->assertSame(1, $client->count([1, $name]));
            $this->assertSame([1, $name, 7], Key::split(Key::join([1, $name, 7])));
        }

        $this->assertSame(array_map(null, $names, array_keys($names)), $client->rows(Command::group(1, 2)));
        $this->assertSame($names, array_map(strval(...), array_keys($client->group(1, 2))));
        foreach ($client->top(1, 2, 1000) as $level => $place) {
            $this->assertSame($place, $client->get([1, $level, 7]));
        }
        foreach ($client->rows(Command::list(1)) as [$levels, $place]) {
            $this->assertSame([1, $names[$place], 7], $levels);
        }
        $listed = iterator_to_array($client->iterate(1, 7));
        asort($listed);
        $this->assertSame(array_map(fn ($name) => Key::join([1, $name, 7]), $names), array_keys($listed));
        $this->assertSame(array_values($listed), array_map($client->get(...), array_keys($listed)));
    }

    public function testDigitsAreANumberOnlyInTheirShortestForm(): void
    {
        $client = $this->daemon()->client();
        array_map(fn ($level) => $client->inc([1, $level]), [42, '42', '042', -5, '-5', '0', '18446744073709551615']);
        $this->assertSame(
            [[0, 1], [42, 2], ['18446744073709551615', 1], ['-5', 2], ['042', 1]],
            $client->rows(Command::group(1, 2)),
        );
        $this->assertSame([7, 42, '042'], Key::split('007-"42"-"042"'));
    }

    public function testPatterns(): void
    {
        $client = $this->daemon()->client();
        foreach (['/blog/a', '/blog/b', '/shop', '*', 7, 70, '7a'] as $bit => $page) {
            $client->set(['views', $page], 1 << $bit);
        }
        $sum = fn ($level) => $client->sum(['views', $level]);
        $this->assertSame([127, 8], [$sum(Level::any()), $sum('*')]);
        $this->assertSame([3, 64], [$sum(Level::prefix('/blog/')), $sum(Level::prefix('7'))]);
        $this->assertSame([16, 48], [$sum(Level::range(0, 9)), $sum(Level::range(7, '18446744073709551615'))]);
        $this->assertSame([6, 64], [$sum(Level::between('/blog/b', '/z')), $sum(Level::between('10', '9'))]);
        $this->assertSame([3, 6], [$client->sum('"views"-"/blog/"*'), $client->sum('*-"/blog/b".."/z"')]);
        $this->assertSame(
            [[['/shop', 4]], []],
            $client->batch([Command::top(['views', '/shop'], 2)->asRows(), Command::list(['no'])->asRows()]),
        );
        $this->assertSame([Status::Conflict], $client->batch([Command::inc(['views'])]));
    }

    public function testBadLevelsAreRefusedBeforeAnythingIsSent(): void
    {
        $client = $this->nowhere();
        $this->assertRefused('1 to 16 levels, not 0', fn () => $client->del([]));
        $this->assertRefused('1 to 16 levels, not 17', fn () => $client->inc(range(1, 17)));
        $this->assertRefused('has 1025 bytes', fn () => $client->inc([str_repeat('x', 1025)]));
        $this->assertRefused('no Level', fn () => $client->inc([1, Level::any()]));
        foreach ([null, true, 1.5, [1], new \stdClass()] as $level) {
            $this->assertRefused('not ' . get_debug_type($level), fn () => $client->del(['views', $level]));
        }
        foreach ([[5, 4], [-1, 4], ['a', 'b'], [1, '2;del *']] as $ends) {
            $this->assertRefused('is not a range', fn () => Level::range(...$ends));
        }
        $this->assertRefused('comes before', fn () => Level::between('9', '10'));
        $this->assertRefused('no keys or levels', fn () => $client->rows(Command::stats()));

        $texts = ['"a', 'a"', '"a"b', '"a""b"', '"a";del "b"', "\"a\n\"", '"\q"', '"\x4"', '"b".."a"', '1.."a"', '1*'];
        foreach ([...$texts, '"' . str_repeat('x', 1025) . '"', '"' . str_repeat('\x41', 1025) . '"'] as $text) {
            $this->assertRefused('is not a key', fn () => $client->inc($text));
            $this->assertRefused('is not a pattern', fn () => $client->del($text));
        }
    }
}
