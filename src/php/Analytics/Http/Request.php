<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Http;

use InvalidArgumentException;
use Psr\Http\Message\ServerRequestInterface;
use Symfony\Component\HttpFoundation\Request as SymfonyRequest;

/**
 * The little that matters of an HTTP request, whichever form it came in.
 *
 * @internal
 */
final class Request
{
    private const PURPOSE_HEADERS = ['Sec-Purpose', 'X-Sec-Purpose', 'Purpose', 'X-Purpose', 'X-Moz'];
    private const FRAGMENT_HEADERS = ['HX-Request', 'Turbo-Frame'];

    /** A browser sends the last two only to a site that asks for them with Accept-CH. */
    private const HINT_HEADERS = [
        'Sec-CH-UA', 'Sec-CH-UA-Mobile', 'Sec-CH-UA-Platform', 'Sec-CH-UA-Model', 'Sec-CH-UA-Form-Factors',
    ];

    /**
     * @param string $target the path and the query, as they were sent
     * @param string $host with its port, if it has one
     * @param \Closure(string): string $headers gives '' for one that is missing
     */
    public function __construct(
        public readonly string $method,
        public readonly string $target,
        public readonly string $host,
        #[\SensitiveParameter] public readonly string $address,
        private readonly \Closure $headers,
    ) {
    }

    /** @param ?object $request null for PHP's globals */
    public static function of(?object $request): self
    {
        return match (true) {
            $request === null => self::ofGlobals(),
            $request instanceof self => $request,
            $request instanceof SymfonyRequest => self::ofSymfony($request),
            $request instanceof ServerRequestInterface => new self(
                $request->getMethod(),
                $request->getRequestTarget(),
                $request->getUri()->withUserInfo('')->getAuthority(),
                (string) ($request->getServerParams()['REMOTE_ADDR'] ?? ''),
                $request->getHeaderLine(...),
            ),
            default => throw new InvalidArgumentException(
                "a request is Symfony's, a server request of PSR-7, or null for PHP's globals, not " . $request::class
            ),
        };
    }

    public function header(?string $name): string
    {
        return $name === null ? '' : ($this->headers)($name);
    }

    /** Whether the answer is for showing now, unlike that to a HEAD, a prefetch or a preview. */
    public function isForShowing(): bool
    {
        $purposes = implode(array_map($this->headers, self::PURPOSE_HEADERS));
        return $this->method === 'GET' && preg_match('/prefetch|prerender|preview/i', $purposes) !== 1;
    }

    /** Whether it asks for a part of a page that is open already, as a poll or a frame does. */
    public function isForFragment(): bool
    {
        return $this->header('Turbo-Frame') !== '' || (
            $this->header('HX-Request') !== ''
            && $this->header('HX-Boosted') . $this->header('HX-History-Restore-Request') === ''
        );
    }

    /** @return array<string, string> by header: what the browser says of itself beside its user agent */
    public function clientHints(): array
    {
        if ($this->header('Sec-CH-UA') . $this->header('Sec-CH-UA-Platform') === '') {
            return [];
        }
        return \array_filter(\array_combine(self::HINT_HEADERS, \array_map($this->headers, self::HINT_HEADERS)));
    }

    /** The view that a script reports with this request: a GET of its page, by the same visitor. */
    public function reporting(string $host, string $target, string $referrer): self
    {
        $headers = fn (string $name): string => match (true) {
            $name === 'Referer' => $referrer,
            in_array($name, [...self::PURPOSE_HEADERS, ...self::FRAGMENT_HEADERS], true) => '',
            default => $this->header($name),
        };
        return new self('GET', $target, $host, $this->address, $headers);
    }

    private static function ofGlobals(): self
    {
        $read = static fn (string $name): string => \is_string($_SERVER[$name] ?? null) ? $_SERVER[$name] : '';
        return new self(
            $read('REQUEST_METHOD'),
            $read('REQUEST_URI'),
            $read('HTTP_HOST'),
            $read('REMOTE_ADDR'),
            static fn (string $name): string => $read('HTTP_' . \strtoupper(\strtr($name, '-', '_'))),
        );
    }

    /** The host and the address follow the application's trusted proxies. */
    private static function ofSymfony(SymfonyRequest $request): self
    {
        try {
            [$host, $address] = [$request->getHttpHost(), $request->getClientIp()];
        } catch (\UnexpectedValueException) {
            [$host, $address] = ['', $request->server->get('REMOTE_ADDR')];
        }
        return new self(
            $request->getRealMethod(),
            $request->getRequestUri(),
            $host,
            (string) $address,
            static fn (string $name): string => $request->headers->get($name) ?? '',
        );
    }
}
