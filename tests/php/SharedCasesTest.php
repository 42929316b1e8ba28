<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use InvalidArgumentException;
use Memcounter\Charge;
use Memcounter\Command;
use Memcounter\Decision;
use Memcounter\Level;
use Memcounter\RequestException;
use Memcounter\Tests\Support\Scratch;
use Memcounter\Tests\Support\ScriptedConnection;
use Memcounter\Tests\Support\TestCase;
use Memcounter\Wire\Connection;
use Memcounter\Wire\Syntax;

/** The cases that the clients of all languages share. */
final class SharedCasesTest extends TestCase
{
    public function testKeysPatternsAndRoutes(): void
    {
        foreach (['keys' => 'key', 'patterns' => 'pattern', 'routes' => 'route'] as $section => $spell) {
            foreach (self::cases($section) as $case) {
                $levels = fn () => array_map(self::level(...), $case['levels']);
                $this->assertSpelled($case['text'], fn () => Syntax::$spell($levels()));
            }
        }
    }

    public function testAmounts(): void
    {
        foreach (self::cases('amounts') as $case) {
            $this->assertSpelled($case['text'], fn () => substr(Command::put(1, $case['given'])->text, 6));
        }
    }

    public function testReplies(): void
    {
        foreach (self::cases('replies') as $case) {
            $command = match ($case['command']) {
                'get' => Command::get(1),
                'group' => Command::group(1, 2)->asRows(),
                'list' => Command::list(1)->asRows(),
            };
            $read = fn () => $this->peer($command->text, $case['reply'])->batchOrFail([$command], '')[0];
            if (isset($case['error'])) {
                $this->thrown(RequestException::class, $read);
            } elseif (isset($case['rows'])) {
                $level = fn ($given) => is_array($given) && array_is_list($given)
                    ? array_map(self::level(...), $given)
                    : self::level($given);
                $rows = array_map(fn ($row) => [$level($row[0]), self::amount($row[1])], $case['rows']);
                $this->assertSame($rows, $read());
            } else {
                $this->assertSame(self::amount($case['value']), $read());
            }
        }
    }

    public function testCharges(): void
    {
        foreach (self::cases('charges') as $case) {
            $case['left'] = self::amount($case['left'] ?? null);
            $this->assertJob($case, Charge::request(...), ['key', 'amount', 'event', 'cap', 'seconds']);
        }
    }

    public function testLimits(): void
    {
        foreach (self::cases('limits') as $case) {
            $this->assertJob($case, Decision::request(...), ['key', 'limit', 'seconds', 'cost']);
        }
    }

    private function assertJob(array $case, \Closure $job, array $arguments): void
    {
        $peer = $this->peer($case['request'], $case['reply'] ?? '');
        $run = fn () => (array) $job($peer, '', ...array_map(fn ($name) => $case[$name], $arguments));
        if ($case['request'] === null || isset($case['error'])) {
            $this->thrown(isset($case['error']) ? RequestException::class : InvalidArgumentException::class, $run);
            return;
        }
        foreach ($run() as $name => $value) {
            $this->assertSame($case[$name], $value, "$name after $case[reply]");
        }
    }

    private function assertSpelled(?string $text, \Closure $spell): void
    {
        try {
            $spelled = $spell();
        } catch (InvalidArgumentException | \TypeError) {
            $spelled = null;
        }
        $this->assertSame($text, $spelled);
    }

    /** A connection whose one request must be the given one, and gets the given reply. */
    private function peer(?string $request, string $reply): Connection
    {
        $socket = $this->scratch->folder . '/' . uniqid();
        return new ScriptedConnection($socket, function (string $commands) use ($request, $reply) {
            $this->assertSame($request, $commands);
            return $reply;
        });
    }

    private static function cases(string $section): array
    {
        $text = file_get_contents(Scratch::SOURCE . '/tests/clients/cases.json');
        $cases = json_decode($text, true, flags: JSON_BIGINT_AS_STRING | JSON_THROW_ON_ERROR)[$section];
        self::assertNotEmpty($cases);
        return $cases;
    }

    private static function level(mixed $given): mixed
    {
        return match ($kind = is_array($given) ? array_key_first($given) : null) {
            'hex' => hex2bin($given['hex']),
            'repeat' => str_repeat(...$given['repeat']),
            'any', 'range', 'between', 'prefix' => Level::$kind(...$given[$kind]),
            default => $given,
        };
    }

    private static function amount(?string $text): int|string|null
    {
        return $text === (string) (int) $text ? (int) $text : $text;
    }
}
