<?php

declare(strict_types=1);

namespace Memcounter\Laravel;

use Illuminate\Database\Eloquent\ModelNotFoundException;
use Illuminate\Http\Request;
use Illuminate\Routing\Exceptions\BackedEnumCaseNotFoundException;
use Illuminate\Routing\Matching\UriValidator;
use Illuminate\Routing\Route;
use Illuminate\Routing\Router;
use Symfony\Component\HttpFoundation\Exception\RequestExceptionInterface;
use Symfony\Component\HttpKernel\Exception\HttpException;

/**
 * Finds what the middleware would record for an address that a file or the script reports. No controller runs.
 *
 * Most logs name no host, and others name the server in place of its alias. So a path is not stored as it is
 * before the routes of other domains have been asked too.
 *
 * @internal
 */
final class RouteFinder
{
    /** @var ?array<Route> those that are bound to a domain */
    private ?array $ofDomains = null;

    /** @param bool $needsMiddleware whether to leave out the routes that are without it */
    public function __construct(private readonly Router $router, private readonly bool $needsMiddleware)
    {
    }

    /**
     * @param string $target a path, with or without its query
     * @param bool $isSigned whether it had a signature in a query that is no longer there
     * @param string $host '' if it is not known
     * @return array{string, int|string}|true|null true counts it by its path, and null leaves it out
     */
    public function subject(string $target, bool $isSigned, string $host): array|bool|null
    {
        try {
            $request = self::request($target, $host);
        } catch (RequestExceptionInterface) {
            return true;
        }
        $request->query->add($isSigned ? ['signature' => ''] : []);
        if (RecordView::isExcepted($request)) {
            return null;
        }
        $first = null;
        foreach ($this->routes($request, $host !== '') as $route) {
            $first ??= $route;
            $subject = Routes::subjectOf($request, $this->isCounted($route) ? $this->withModels($route) : $route);
            if ($subject !== null || !str_contains($route->uri(), '{')) {
                return $this->isCounted($route) ? $subject ?? true : null;
            }
        }
        // Without a route it is a file, or a page that has gone since.
        return $first === null || $this->isCounted($first) ? true : null;
    }

    /** An application in a folder has routes that are without it. */
    private static function request(string $target, string $host): Request
    {
        $url = (array) parse_url((string) config('app.url')) + ['scheme' => 'http', 'host' => 'localhost'];
        $folder = rtrim($url['path'] ?? '', '/');
        $target = str_starts_with($target, "$folder/") ? substr($target, strlen($folder)) : $target;
        $host = filter_var($host, FILTER_VALIDATE_DOMAIN, FILTER_FLAG_HOSTNAME) ?: $url['host'];
        return Request::create("$url[scheme]://$host$target");
    }

    /** @return \Generator<Route> the request's own, and then those of other domains that fit its path no worse */
    private function routes(Request $request, bool $isHostKnown): \Generator
    {
        try {
            $own = $this->router->getRoutes()->match($request);
        } catch (HttpException | RequestExceptionInterface) {
            $own = null;
        }
        yield from $own === null ? [] : [$own];
        $least = $own === null ? 0 : self::fixedLength($own) + (int) $isHostKnown;
        $this->ofDomains ??= array_filter(
            $this->router->getRoutes()->get('GET'),
            static fn (Route $route): bool => $route->getDomain() !== null,
        );
        $byPath = new UriValidator();
        foreach ($this->ofDomains as $route) {
            if (self::fixedLength($route) >= $least && $byPath->matches($route->bind($request), $request)) {
                yield $route;
            }
        }
    }

    private static function fixedLength(Route $route): int
    {
        return strlen((string) preg_replace('~\{.*?}|/~', '', $route->uri()));
    }

    private function isCounted(Route $route): bool
    {
        return !$route->named('memcounter') && (!$this->needsMiddleware || Routes::isRecorded($route));
    }

    /** Without the parameters of its domain, a route could find the models of another tenant. */
    private function withModels(Route $route): Route
    {
        if (array_diff($route->getCompiled()->getHostVariables(), array_keys($route->parameters())) !== []) {
            return $route;
        }
        try {
            $this->router->substituteBindings($route);
            $this->router->substituteImplicitBindings($route);
            // @phpstan-ignore catch.neverThrown (an application's own binding may abort)
        } catch (HttpException | ModelNotFoundException | BackedEnumCaseNotFoundException) {
            // Its model has gone since, but its path may still hold a secret.
        }
        return $route;
    }
}
