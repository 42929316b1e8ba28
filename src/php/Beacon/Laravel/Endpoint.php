<?php

declare(strict_types=1);

namespace Memcounter\Beacon\Laravel;

use Illuminate\Http\Request;
use Illuminate\Http\Response;
use Memcounter\Analytics;
use Memcounter\Beacon;
use Memcounter\Laravel\RouteFinder;

/** @internal */
final class Endpoint
{
    public const ROUTE = 'memcounter.script';

    public function __invoke(Request $request, Analytics $analytics): Response
    {
        $beacon = new Beacon($analytics, config('memcounter.script.events', []), self::subject(...));
        $answer = $request->isMethod('POST')
            ? $beacon->respond($request, $request->getContent())
            : Beacon::script(__DIR__ . '/requests.js');
        return new Response($answer->body, $answer->status, $answer->headers);
    }

    /**
     * A page that Inertia or htmx has fetched has no note of its own, so its route decides.
     *
     * @return ?array<string, mixed>
     */
    private static function subject(string $target, string $note): ?array
    {
        if (!config('memcounter.record')) {
            return null;
        }
        $signed = Script::read($note, $target);
        if ($signed !== false) {
            return $signed;
        }
        $routes = new RouteFinder(app('router'), needsMiddleware: false);
        $subject = $routes->subject($target, isSigned: false, host: request()->getHost());
        return is_array($subject) ? ['type' => $subject[0], 'id' => $subject[1]] : ($subject ? [] : null);
    }
}
