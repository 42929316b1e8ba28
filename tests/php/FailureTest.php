<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Client;
use Memcounter\Command;
use Memcounter\RequestException;
use Memcounter\Tests\Support\Daemon;
use Memcounter\Tests\Support\Process;
use Memcounter\Tests\Support\TestCase;

/** A call gets its own reply, or an exception that tells the truth; nothing is sent twice. */
final class FailureTest extends TestCase
{
    public static function sockets(): array
    {
        return ['own socket' => [false], 'persistent socket' => [true]];
    }

    /** @dataProvider sockets */
    public function testTheReplyAfterATimeoutIsNotTheLateOne(bool $persistent): void
    {
        $daemon = $this->daemon();
        $client = $daemon->client(timeout: 0.5, persistent: $persistent);
        $client->set(2, 222);
        $daemon->process->freeze();
        $this->assertMaybeApplied('timed out', fn () => $client->inc(1));
        $daemon->process->thaw();
        $this->assertSame(222, $client->get(2));
        Process::until('the late request', fn () => $client->get(1) !== null);
        $this->assertSame(1, $client->get(1));
    }

    /** @dataProvider sockets */
    public function testARestartBetweenCallsGoesUnnoticed(bool $persistent): void
    {
        $daemon = $this->daemon();
        $client = $daemon->client(persistent: $persistent);
        $client->inc(1);
        $daemon->restart();
        $this->assertSame(2, $client->inc(1));
        $daemon->kill();
        $this->assertNotApplied('cannot connect', fn () => $client->inc(1));
        $daemon->start();
        $this->assertSame(3, $client->inc(1));
    }

    /** @dataProvider sockets */
    public function testARefusalAtTheMemoryLimitIsCertain(bool $persistent): void
    {
        $client = $this->daemon('--max-memory', '1')->client(persistent: $persistent);
        mt_srand(1);
        $this->assertNotApplied('out of memory', function () use ($client) {
            for ($round = 0; $round < 1000; $round++) {
                $client->batch(array_map(fn () => Command::inc(mt_rand() . '-' . mt_rand()), range(1, 2000)));
            }
        });
        $this->assertSame(0, $client->count('*') % 2000);
    }

    /** @dataProvider sockets */
    public function testAForkedChildGetsItsOwnReplies(bool $persistent): void
    {
        $daemon = $this->daemon();
        foreach ([0, 1] as $renew) {
            $this->scratch->script('forking-client', $daemon->address, (int) $persistent, $renew)->succeed();
            $this->assertSame('500;-500;2', $daemon->ask('get 1;get 2;del 1..2'));
        }
    }

    public function testClientsShareAPersistentSocket(): void
    {
        $daemon = $this->daemon();
        [$one, $other] = [$daemon->client(persistent: true), $daemon->client(persistent: true)];
        $before = $one->stats()['connections_total'];
        $this->assertSame($before, $other->stats()['connections_total']);
        $one->close();
        $this->assertSame([1, 2], [$other->inc(1), $one->inc(1)]);
    }

    public static function leftovers(): array
    {
        return [
            'a reply' => ["echo 7;get 2\n", '1'],
            'a reply without an echo' => ["get 2\n", '1'],
            'errors' => ["nonsense\nget 2\ninc\n", '1'],
            'half a key' => ['echo 7;inc 2', 'not applied'],
            'half a request' => ['echo 7;inc 2;', 'not applied'],
            'an error, then half a request' => ["nonsense\necho 7;inc 2 ", 'not applied'],
        ];
    }

    /** @dataProvider leftovers */
    public function testWhatAnAbortedScriptLeftIsNeverTheReply(string $left, string $outcome): void
    {
        $daemon = $this->daemon();
        $daemon->ask('set 2 222');
        $visit = $this->site($daemon);
        $visit(['leave' => $left]);
        $this->assertSame($outcome, $visit(['inc' => 1]));
        $this->assertSame($outcome === '1' ? '2' : '1', $visit(['inc' => 1]));
        $this->assertSame('222', $daemon->ask('get 2'));
    }

    public function testAPingOutlastsAnEarlierScriptsError(): void
    {
        $daemon = $this->daemon();
        $stream = stream_socket_client($daemon->address, flags: STREAM_CLIENT_CONNECT | STREAM_CLIENT_PERSISTENT);
        fwrite($stream, "nonsense\n");
        $client = $daemon->client(persistent: true);
        $client->ping();
        $this->assertSame(1, $client->inc(1));
    }

    public function testAnAbortedScriptBeforeALogin(): void
    {
        file_put_contents($file = "{$this->scratch->folder}/password", 'sesame');
        chmod($file, 0600);
        $visit = $this->site($this->daemon('--password-file', $file), 'sesame');
        $visit(['leave' => "auth sesame\necho 7;set 2 222\n"]);
        $this->assertSame(['1', '2'], [$visit(['inc' => 1]), $visit(['inc' => 1])]);
    }

    public function testAReplyInPiecesIsJoined(): void
    {
        $this->assertSame(123, $this->peer('stutters')->get(1));
    }

    public static function brokenReplies(): array
    {
        return [
            ['hangs up', 'closed'], ['cuts short', 'closed'], ['babbles', 'unreadable'], ['misnumbers', 'no reply'],
        ];
    }

    /** @dataProvider brokenReplies */
    public function testABrokenReplyIsNoValueAndNothingIsResent(string $manner, string $reason): void
    {
        $client = $this->peer($manner, 30, $peer);
        $this->assertMaybeApplied($reason, fn () => $client->inc(1));
        $client->close();
        $this->thrown(RequestException::class, fn () => $client->get(2));
        $this->assertMatchesRegularExpression('/^listening\necho \d+;inc 1 1\necho \d+;get 2\n$/D', $peer->output());
    }

    /** Both peers would keep the call going for most of a minute, and never let one wait time out. */
    public function testTheTimeoutBoundsTheWholeCall(): void
    {
        $began = microtime(true);
        $this->assertMaybeApplied('timed out', fn () => $this->peer('never ends', 0.2)->get(1));
        $long = array_fill(0, 100_000, Command::inc(implode('-', array_fill(0, 16, PHP_INT_MAX))));
        $this->assertNotApplied('timed out', fn () => $this->peer('sips', 0.2)->batch($long));
        $this->assertLessThan(15, microtime(true) - $began);
    }

    public function testSignalsDoNotPutOffTheTimeout(): void
    {
        $daemon = $this->daemon();
        $daemon->process->freeze();
        $worker = $this->scratch->script('signalled-client', $daemon->address)->awaitOutput('ready');
        $next = 0;
        Process::until('the timeout', function () use ($worker, &$next) {
            if (microtime(true) > $next) {
                posix_kill($worker->pid, SIGUSR1);
                $next = microtime(true) + 0.1;
            }
            return $worker->output() !== "ready\n";
        });
        $this->assertStringContainsString('timed out', $worker->output());
    }

    public function testTheRedisPortIsNoNativePort(): void
    {
        $client = new Client("tcp://127.0.0.1:{$this->daemon()->redisPort}", 30);
        $this->assertMaybeApplied('native port', fn () => $client->inc(1));
    }

    private function peer(string $manner, float $timeout = 30, ?Process &$peer = null): Client
    {
        $port = $this->scratch->ports();
        $peer = $this->scratch->script('peer', $port, $manner)->awaitOutput('listening');
        return new Client("tcp://127.0.0.1:$port", $timeout);
    }

    private function site(Daemon $daemon, string $password = ''): callable
    {
        $port = $this->scratch->ports();
        $this->scratch->start(
            [PHP_BINARY, '-S', "127.0.0.1:$port", __DIR__ . '/scripts/aborting-site.php'],
            ['ADDRESS' => $daemon->address, 'PASSWORD' => $password],
        )->awaitPort($port);
        return fn (array $query) => file_get_contents("http://127.0.0.1:$port/?" . http_build_query($query));
    }
}
