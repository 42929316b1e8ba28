<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Client;
use Memcounter\Command;
use Memcounter\Tests\Support\Daemon;
use Memcounter\Tests\Support\Process;
use Memcounter\Tests\Support\TestCase;

/** A daemon behind a real HAProxy that ends TLS. */
final class TlsTest extends TestCase
{
    private Daemon $daemon;
    private Process $haproxy;
    private string $address;
    private array $trusting;

    protected function setUp(): void
    {
        parent::setUp();
        $this->daemon = $this->daemon();
        $port = $this->scratch->ports();
        $this->address = "tls://127.0.0.1:$port";
        $file = "{$this->scratch->folder}/certificate.pem";
        $this->trusting = ['cafile' => $file];
        $this->scratch->start([
            'openssl', 'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes',
            '-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1', '-out', $file, '-keyout', "$file.key",
        ])->succeed();
        file_put_contents("$file.cfg", <<<TEXT
            global
                maxconn 100
            listen counters
                mode tcp
                timeout connect 60s
                timeout client 60s
                timeout server 60s
                bind 127.0.0.1:$port ssl crt $file
                server only 127.0.0.1:{$this->daemon->port}

            TEXT);
        $this->haproxy = $this->scratch->start(['haproxy', '-f', "$file.cfg"])->awaitPort($port);
    }

    public static function sockets(): array
    {
        return ['own socket' => [false], 'persistent socket' => [true]];
    }

    /** @dataProvider sockets */
    public function testLongRequestsAndRepliesShareOneConnection(bool $persistent): void
    {
        $client = $this->client(30, $persistent);
        $connections = $client->stats()['connections_total'];
        foreach (array_chunk(range(1, 20_000), 4000) as $ids) {
            $this->assertSame($ids, $client->batch(array_map(fn ($id) => Command::set($id, $id), $ids)));
        }
        $this->assertSame(range(1, 20_000), array_values($client->list('*')));
        $again = $this->client(30, $persistent);
        $this->assertSame($connections + (int) !$persistent, $again->stats()['connections_total']);
    }

    /** @dataProvider sockets */
    public function testThePeerIsVerified(bool $persistent): void
    {
        // Its socket must not be lent to a client that does verify.
        $careless = new Client($this->address, 30, $persistent, tls: ['verify_peer' => false]);
        $careless->ping();
        $untrusting = new Client($this->address, 30, $persistent);
        $this->assertNotApplied('certificate verify failed', fn () => $untrusting->inc(1));
        $misnamed = new Client($this->address, 30, $persistent, tls: $this->trusting + ['peer_name' => 'other']);
        $this->assertNotApplied('did not match', fn () => $misnamed->inc(1));
        $this->assertSame('N', $this->daemon->ask('get 1'));
    }

    /** @dataProvider sockets */
    public function testATimeoutTellsTheTruth(bool $persistent): void
    {
        $this->haproxy->freeze();
        $this->assertNotApplied('timed out', fn () => $this->client(0.2, $persistent)->inc(1));
        $this->haproxy->thaw();

        $client = $this->client(1.5, $persistent);
        $client->set(2, 222);
        $this->daemon->process->freeze();
        $this->assertMaybeApplied('timed out', fn () => $client->inc(1));
        $this->daemon->process->thaw();
        $this->assertSame(222, $client->get(2));
        Process::until('the late request', fn () => $client->get(1) !== null);
        $this->assertSame(1, $client->get(1));
    }

    /** @dataProvider sockets */
    public function testAClosedConnectionIsNoticedBeforeSending(bool $persistent): void
    {
        $client = $this->client(30, $persistent);
        $client->inc(1);
        $this->haproxy->stop(SIGKILL);
        $this->assertNotApplied('cannot connect', fn () => $client->inc(1));
    }

    public function testTlsIsNeverDroppedSilently(): void
    {
        $this->assertRefused('not a tls:// address', fn () => new Client('tcp://127.0.0.1:1', tls: $this->trusting));
        $this->assertRefused('has no TLS', fn () => new Client([$this->address]));
        $plain = new Client("tls://127.0.0.1:{$this->daemon->port}", 0.5);
        $this->assertNotApplied('cannot start TLS', fn () => $plain->inc(1));
    }

    private function client(float $timeout, bool $persistent): Client
    {
        return new Client($this->address, $timeout, $persistent, tls: $this->trusting);
    }
}
