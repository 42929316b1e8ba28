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
    private const PURPOSE_HEADERS = ['Sec-Purpose', 'Purpose', 'X-Purpose', 'X-Moz'];

    /**
     * @param string $target the path and the query, as they were sent
     * @param \Closure(string): string $headers gives '' for one that is missing
     */
    private function __construct(
        private readonly string $method,
        public readonly string $target,
        public readonly string $host,
        public readonly string $address,
        private readonly \Closure $headers,
    ) {
    }

    /** @param ?object $request null for PHP's globals */
    public static function of(?object $request): self
    {
        return match (true) {
            $request === null => self::ofGlobals(),
            $request instanceof SymfonyRequest => self::ofSymfony($request),
            $request instanceof ServerRequestInterface => new self(
                $request->getMethod(),
                $request->getRequestTarget(),
                $request->getUri()->getHost(),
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

    private static function ofGlobals(): self
    {
        $read = static fn (string $name): string => is_string($_SERVER[$name] ?? null) ? $_SERVER[$name] : '';
        return new self(
            $read('REQUEST_METHOD'),
            $read('REQUEST_URI'),
            $read('HTTP_HOST'),
            $read('REMOTE_ADDR'),
            static fn (string $name): string => $read('HTTP_' . strtoupper(strtr($name, '-', '_'))),
        );
    }

    /** The host and the address follow the application's trusted proxies. */
    private static function ofSymfony(SymfonyRequest $request): self
    {
        try {
            [$host, $address] = [$request->getHost(), $request->getClientIp()];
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
