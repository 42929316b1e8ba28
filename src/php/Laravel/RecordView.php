<?php

declare(strict_types=1);

namespace Memcounter\Laravel;

use Closure;
use Illuminate\Database\Eloquent\Model;
use Illuminate\Http\Request;
use Memcounter\Analytics;
use Memcounter\Analytics\Http\Paths;
use Memcounter\Beacon\Laravel\Script;
use Symfony\Component\HttpFoundation\Response;

/**
 * Middleware that counts a page after it has been sent. A failure is reported, and the reader sees none of it.
 *
 * What a controller says about its page is kept in the request, which lasts no longer than the page.
 */
final class RecordView
{
    private const SUBJECT = 'memcounter.subject';
    private const DIMENSIONS = 'memcounter.dimensions';
    private const DONE = 'memcounter.done';

    /** Counts this request as a view of a model that its route does not bind. */
    public static function of(Model $model): void
    {
        request()->attributes->set(self::SUBJECT, $model);
    }

    /** @param array<string, int|string|null> $dimensions for this request, beside those that are worked out from it */
    public static function with(array $dimensions): void
    {
        $attributes = request()->attributes;
        $attributes->set(self::DIMENSIONS, $dimensions + $attributes->get(self::DIMENSIONS, []));
    }

    /** Leaves this request out, such as an author's preview. */
    public static function skip(): void
    {
        request()->attributes->set(self::DONE, true);
    }

    /** @internal */
    public static function isExcepted(Request $request): bool
    {
        return (new Paths(config('memcounter.except')))->isExcepted(Paths::path($request->getPathInfo()));
    }

    /**
     * @internal
     * @return ?array{type?: string, id?: int|string, dimensions: array<string, int|string|null>} what
     *     recordRequest() is told of this request; null if it is left out
     */
    public static function arguments(Request $request): ?array
    {
        if ($request->attributes->has(self::DONE) || self::isExcepted($request)) {
            return null;
        }
        $model = $request->attributes->get(self::SUBJECT);
        $subject = $model === null ? Routes::subjectOf($request, $request->route()) : Models::subject($model);
        return ['dimensions' => $request->attributes->get(self::DIMENSIONS, [])]
            + ($subject === null ? [] : ['type' => $subject[0], 'id' => $subject[1]]);
    }

    /** @param Closure(Request): mixed $next */
    public function handle(Request $request, Closure $next): mixed
    {
        return $next($request);
    }

    public function terminate(Request $request, Response $response): void
    {
        rescue(static function () use ($request, $response): void {
            $isWanted = config('memcounter.record') && self::isPage($request, $response)
                && !Script::counts($request, $response);
            $arguments = $isWanted ? self::arguments($request) : null;
            if ($arguments !== null) {
                // An application may list the middleware both globally and on a route.
                $request->attributes->set(self::DONE, true);
                app(Analytics::class)->recordRequest($request, ...$arguments);
            }
        });
    }

    /** Not an error, a redirect, a file or data for a script. Inertia fetches its pages as data, and says so. */
    private static function isPage(Request $request, Response $response): bool
    {
        if ($response->headers->has('X-Inertia')) {
            return $response->isOk() && !$request->hasHeader('X-Inertia-Partial-Component');
        }
        // A "not modified" has no type of its own.
        $type = $response->getStatusCode() === Response::HTTP_NOT_MODIFIED
            ? $request->headers->get('Accept')
            : ($response->isOk() ? $response->headers->get('Content-Type') : null);
        return str_contains($type ?? '', 'text/html') && !$request->ajax();
    }
}
