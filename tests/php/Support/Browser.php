<?php

declare(strict_types=1);

namespace Memcounter\Tests\Support;

use PHPUnit\Framework\Assert;

/** Headless Chromium, driven through WebDriver. Every host that ends in .test is this machine. */
final class Browser
{
    public const AGENT = 'Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/140.0.0.0 Safari/537.36';
    private const KEYS = ['Tab' => "\u{E004}", 'Enter' => "\u{E007}", 'Home' => "\u{E011}", 'Left' => "\u{E012}"];
    private const ELEMENT = 'element-6066-11e4-a52e-4f735466cecf';

    private static ?self $shared = null;
    private int $port;
    private string $session = '/session';

    /** One browser serves every test, since it is slow to start. Each gets it as a desktop's, with no errors or cookies. */
    public static function shared(): self
    {
        if (self::$shared === null) {
            $scratch = new Scratch();
            $owner = getmypid();
            register_shutdown_function(function () use ($scratch, $owner) {
                if (getmypid() === $owner) {
                    self::$shared?->call('DELETE', '');
                    $scratch->clear();
                }
            });
            self::$shared = new self($scratch);
        }
        self::$shared->emulate(1240);
        self::$shared->devTools('Network.clearBrowserCookies');
        self::$shared->errors();
        return self::$shared;
    }

    private function __construct(Scratch $scratch)
    {
        $this->port = $scratch->ports();
        $environment = ['HOME' => $scratch->folder, 'TMPDIR' => $scratch->folder, 'TZ' => 'America/Los_Angeles'];
        $scratch->start(['chromedriver', "--port=$this->port"], $environment)->awaitPort($this->port);
        $flags = [
            '--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
            '--disable-component-update', '--disable-sync', '--disable-dev-shm-usage', '--no-proxy-server',
            '--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--hide-scrollbars',
            '--window-size=1240,1400', '--accept-lang=uk-UA', '--user-agent=' . self::AGENT,
            ...(posix_geteuid() === 0 ? ['--no-sandbox'] : []),
        ];
        $wanted = ['goog:chromeOptions' => ['args' => $flags], 'goog:loggingPrefs' => ['browser' => 'SEVERE']];
        $this->session .= '/' . $this->call('POST', '', ['capabilities' => ['alwaysMatch' => $wanted]])['sessionId'];
    }

    public function emulate(int $width, string $scheme = 'light'): void
    {
        $screen = ['width' => $width, 'height' => 900, 'deviceScaleFactor' => 1, 'mobile' => false];
        $this->devTools('Emulation.setDeviceMetricsOverride', $screen);
        $features = [['name' => 'prefers-color-scheme', 'value' => $scheme]];
        $this->devTools('Emulation.setEmulatedMedia', ['features' => $features]);
    }

    public function open(string $url): void
    {
        $this->call('POST', '/url', ['url' => $url]);
    }

    public function back(): void
    {
        $this->call('POST', '/back');
    }

    /** Clicks what an XPath finds, and waits for the next page. */
    public function follow(string $xpath): void
    {
        $this->leaveBy(fn () => $this->click($xpath));
    }

    public function click(string $xpath): void
    {
        $this->call('POST', "/element/{$this->find($xpath)}/click");
    }

    /** Answers the question that the page is asking. */
    public function confirm(bool $agrees): void
    {
        Process::until('a question', fn () => $this->call('GET', '/alert/text', mayFail: true) !== null);
        $this->call('POST', $agrees ? '/alert/accept' : '/alert/dismiss');
    }

    public function leaveBy(callable $action): void
    {
        $this->evaluate('window.left = true');
        $action();
        Process::until('the next page', fn () => $this->evaluate('!window.left && document.readyState == "complete"'));
    }

    /** Presses keys, each a character or a name in KEYS. */
    public function press(string ...$keys): void
    {
        $steps = [];
        foreach ($keys as $key) {
            array_push($steps, ...array_map(
                fn ($type) => ['type' => $type, 'value' => self::KEYS[$key] ?? $key],
                ['keyDown', 'keyUp'],
            ));
        }
        $this->call('POST', '/actions', ['actions' => [['type' => 'key', 'id' => 'keys', 'actions' => $steps]]]);
    }

    /** Taps the middle of what an XPath finds, with a "touch" or a "mouse". */
    public function tap(string $xpath, string $with): void
    {
        $this->drag($xpath, $xpath, $with);
    }

    public function drag(string $from, string $to, string $with): void
    {
        $move = fn ($xpath)
            => ['type' => 'pointerMove', 'origin' => [self::ELEMENT => $this->find($xpath)], 'x' => 0, 'y' => 0];
        $steps = [
            $move($from),
            ['type' => 'pointerDown', 'button' => 0],
            ...$from === $to ? [] : [$move($to) + ['duration' => 100]],
            ['type' => 'pointerUp', 'button' => 0],
        ];
        $pointer = ['type' => 'pointer', 'id' => $with, 'parameters' => ['pointerType' => $with], 'actions' => $steps];
        $this->call('POST', '/actions', ['actions' => [$pointer]]);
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

    /** The whole page, as a PNG. */
    public function screenshot(): string
    {
        [$width, $height] = $this->evaluate('[innerWidth, document.documentElement.scrollHeight]');
        $clip = ['x' => 0, 'y' => 0, 'width' => $width, 'height' => $height, 'scale' => 1];
        $picture = $this->devTools('Page.captureScreenshot', ['clip' => $clip, 'captureBeyondViewport' => true]);
        return base64_decode($picture['data']);
    }

    private function find(string $xpath): string
    {
        return $this->call('POST', '/element', ['using' => 'xpath', 'value' => $xpath])[self::ELEMENT];
    }

    public function devTools(string $command, array $parameters = []): mixed
    {
        return $this->call('POST', '/goog/cdp/execute', ['cmd' => $command, 'params' => (object) $parameters]);
    }

    private function call(string $method, string $path, array $body = [], bool $mayFail = false): mixed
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
            return $mayFail ? null : Assert::fail("$method $path: $reply");
        }
        return json_decode($reply, true)['value'];
    }
}
