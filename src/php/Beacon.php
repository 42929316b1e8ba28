<?php

declare(strict_types=1);

namespace Memcounter;

use Closure;
use Memcounter\Analytics\Http\Request;
use Memcounter\Analytics\Http\Visits;
use Memcounter\Beacon\Hit;
use Memcounter\Beacon\Refusal;
use Memcounter\Dashboard\Response;
use Memcounter\Dimension\Text;

/**
 * Counts pages that never reach PHP. It lives at one address: a GET of it is the script, and the
 * script posts each view back to it.
 */
final class Beacon
{
    /** Pages on any host may read the answer, since it tells nothing and the script sends no cookie. */
    private const HEADERS = ['Access-Control-Allow-Origin' => '*', 'Cross-Origin-Resource-Policy' => 'cross-origin'];

    /**
     * @param list<string> $events the metrics that pages may report beside views
     * @param ?Closure(string, string): ?array<string, mixed> $subject takes a page's path with its query, and
     *     what the page has in `<meta name="memcounter">`. Both are a visitor's text. It returns any of `type`,
     *     `id` and `dimensions` for recordRequest(), or null to leave the page out.
     */
    public function __construct(
        private readonly Analytics $analytics,
        private readonly array $events = [],
        private readonly ?Closure $subject = null,
    ) {
        foreach ($events as $event) {
            Text::check($event, 'metric');
        }
    }

    /** Answers the request that PHP is serving. */
    public function serve(): void
    {
        $this->respond(null, (string) file_get_contents('php://input', length: Hit::BYTES_MAX + 1))->send();
    }

    /** @param ?object $request Symfony's, Laravel's or PSR-7's; null for PHP's globals */
    public function respond(?object $request, string $body): Response
    {
        $request = Request::of($request);
        try {
            return match ($request->method) {
                'GET', 'HEAD' => self::script(),
                'POST' => $this->record($request, Hit::read($body)),
                default => new Response(405, ['Allow' => 'GET, HEAD, POST'], ''),
            };
        } catch (Refusal $refusal) {
            $this->analytics->site()->report(new \RuntimeException($refusal->getMessage()));
            $headers = ['Content-Type' => 'text/plain; charset=utf-8'] + self::HEADERS;
            return new Response($refusal->getCode(), $headers, "{$refusal->getMessage()}\n");
        }
    }

    /**
     * @internal
     * @param string ...$additions the paths of further scripts
     */
    public static function script(string ...$additions): Response
    {
        $source = implode(array_map(file_get_contents(...), [__DIR__ . '/Beacon/script.js', ...$additions]));
        return new Response(
            200,
            ['Content-Type' => 'text/javascript', 'Cache-Control' => 'public, max-age=86400'] + self::HEADERS,
            (string) preg_replace(['~^\s*//.*~m', '~\s*([=(){},;?:&|>!])\s*~'], ['', '$1'], $source),
        );
    }

    private function record(Request $request, Hit $hit): Response
    {
        $origin = $request->header('Origin');
        foreach ($origin === '' ? [$hit->host] : [$hit->host, $origin] as $host) {
            if (!$this->isOwn($host, $request)) {
                throw new Refusal("its page is on none of the site's hosts", 403);
            }
        }
        if ($hit->event !== null && !in_array($hit->event, $this->events, true)) {
            throw new Refusal('its event is not listed', 400);
        }
        $arguments = $this->subject === null ? [] : ($this->subject)($hit->target, $hit->note);
        $result = $arguments === null ? Recorded::Skipped : $this->analytics->recordRequest(
            $request->reporting($hit->host, $hit->target, $hit->referrer),
            ...['metric' => $hit->event ?? 'views'] + $arguments,
        );
        return new Response($result === Recorded::Failed ? 503 : 204, self::HEADERS, '');
    }

    private function isOwn(string $host, Request $request): bool
    {
        $own = array_map(Visits::domain(...), [$request->host, ...$this->analytics->site()->hosts]);
        return in_array(Visits::domain($host), array_filter($own), true);
    }
}
