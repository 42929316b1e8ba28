<?php

declare(strict_types=1);

namespace Memcounter\Tests\Support;

use PHPUnit\Framework\Assert;

/** Headless Chromium, driven through WebDriver. */
final class Browser
{
    private const AGENT = 'Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/140.0.0.0 Safari/537.36';

    private int $port;
    private string $session = '/session';

    public function __construct(Scratch $scratch)
    {
        $this->port = $scratch->ports();
        $environment = ['HOME' => $scratch->folder, 'TMPDIR' => $scratch->folder, 'TZ' => 'America/Los_Angeles'];
        $scratch->start(['chromedriver', "--port=$this->port"], $environment)->awaitPort($this->port);
        $flags = [
            '--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
            '--disable-component-update', '--disable-sync', '--disable-dev-shm-usage', '--no-proxy-server',
            '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--hide-scrollbars',
            '--window-size=1240,1400', '--accept-lang=uk-UA', '--user-agent=' . self::AGENT,
            ...(posix_geteuid() === 0 ? ['--no-sandbox'] : []),
        ];
        $wanted = ['goog:chromeOptions' => ['args' => $flags], 'goog:loggingPrefs' => ['browser' => 'SEVERE']];
        $this->session .= '/' . $this->call('POST', '', ['capabilities' => ['alwaysMatch' => $wanted]])['sessionId'];
    }

    public function quit(): void
    {
        $this->call('DELETE', '');
    }

    public function open(string $url): void
    {
        $this->call('POST', '/url', ['url' => $url]);
    }

    /** Clicks what an XPath finds, and waits for the next page. */
    public function follow(string $xpath): void
    {
        $this->evaluate('window.left = true');
        $element = current($this->call('POST', '/element', ['using' => 'xpath', 'value' => $xpath]));
        $this->call('POST', "/element/$element/click");
        Process::until('the next page', fn () => $this->evaluate('!window.left && document.readyState == "complete"'));
    }

    public function evaluate(string $expression, mixed ...$arguments): mixed
    {
        return $this->call('POST', '/execute/sync', ['script' => "return $expression", 'args' => $arguments]);
    }

    /** The visible text of each element that a selector finds. */
    public function texts(string $selector): array
    {
        $texts = $this->evaluate('[...document.querySelectorAll(arguments[0])].map(e => e.innerText)', $selector);
        return array_map(fn ($text) => trim(preg_replace('/\s+/', ' ', $text)), $texts);
    }

    /** Errors on the console since the last call. */
    public function errors(): array
    {
        return array_column($this->call('POST', '/se/log', ['type' => 'browser']), 'message');
    }

    public function screenshot(): string
    {
        $body = current($this->call('POST', '/element', ['using' => 'css selector', 'value' => 'body']));
        return base64_decode($this->call('GET', "/element/$body/screenshot"));
    }

    private function call(string $method, string $path, array $body = []): mixed
    {
        $json = $method === 'POST' ? json_encode((object) $body) : '';
        $stream = stream_socket_client("tcp://127.0.0.1:$this->port");
        $head = "$method $this->session$path HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: " . strlen($json);
        fwrite($stream, "$head\r\n\r\n$json");

        // The driver leaves the connection open, so the reply ends by its length.
        $headers = stream_get_line($stream, 8192, "\r\n\r\n");
        preg_match('/^Content-Length: *([0-9]+)/mi', $headers, $length);
        $reply = stream_get_contents($stream, (int) $length[1]);
        if (!str_starts_with($headers, 'HTTP/1.1 200')) {
            Assert::fail("$method $path: $reply");
        }
        return json_decode($reply, true)['value'];
    }
}
