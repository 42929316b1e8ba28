<?php

declare(strict_types=1);

namespace Memcounter\Beacon\Laravel;

use Illuminate\Http\Request;
use Illuminate\Support\Facades\Route;
use Illuminate\Support\Facades\Vite;
use Memcounter\Laravel\RecordView;
use Symfony\Component\HttpFoundation\Response;

/**
 * What the Blade directive writes into a page: the script, and a note of what the middleware would have
 * counted. The note is signed for its path, so that a visitor cannot make up subjects or dimensions.
 *
 * @internal
 */
final class Script
{
    private const META = '<meta name="memcounter"';
    private const RENDERED = 'memcounter.script';

    /** requests.js sends this. */
    private const HEADER = 'X-Memcounter';

    public static function tags(): string
    {
        if (!Route::has(Endpoint::ROUTE)) {
            return '';
        }
        $request = request();
        $request->attributes->set(self::RENDERED, true);
        $arguments = (string) json_encode(RecordView::arguments($request), JSON_INVALID_UTF8_SUBSTITUTE);
        $note = self::signature($arguments, $request->getRequestUri()) . " $arguments";
        // A cached page may be served under another scheme or host than it was made for.
        $source = (string) parse_url(route(Endpoint::ROUTE), PHP_URL_PATH);
        $nonce = Vite::cspNonce() === null ? '' : ' nonce="' . e(Vite::cspNonce()) . '"';
        return self::META . ' content="' . e($note) . '"><script src="' . e($source) . "\"$nonce defer></script>";
    }

    /** Whether the script counts this page, so that the middleware must not. The application may have cached it. */
    public static function counts(Request $request, Response $response): bool
    {
        return $request->attributes->has(self::RENDERED)
            || $request->hasHeader(self::HEADER)
            || str_contains((string) $response->getContent(), self::META);
    }

    /** @return array<string, mixed>|false|null as RecordView::arguments(); false unless the note is this page's */
    public static function read(string $note, string $target): array|false|null
    {
        [$signature, $arguments] = explode(' ', $note, 2) + ['', ''];
        return hash_equals(self::signature($arguments, $target), $signature) ? json_decode($arguments, true) : false;
    }

    /** It leaves the query out, since a cache may serve one page under many. */
    private static function signature(string $arguments, string $target): string
    {
        $path = rawurldecode(explode('?', $target, 2)[0]);
        $signed = 'memcounter note ' . strlen($path) . " $path $arguments";
        return substr(hash_hmac('sha256', $signed, (string) config('app.key')), 0, 32);
    }
}
