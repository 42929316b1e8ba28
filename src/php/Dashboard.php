<?php

declare(strict_types=1);

namespace Memcounter;

use Closure;
use InvalidArgumentException;
use Memcounter\Dashboard\Csv;
use Memcounter\Dashboard\Labels;
use Memcounter\Dashboard\Page;
use Memcounter\Dashboard\Query;
use Memcounter\Dashboard\QueryException;
use Memcounter\Dashboard\Report;
use Memcounter\Dashboard\Response;
use Throwable;

/** A site's statistics as a web page. It lives at one address, whichever the site gives it, and needs no other file. */
final class Dashboard
{
    private readonly Closure $onFailure;

    /**
     * @param ?Closure(): bool $allow whether this request may see the statistics; only true lets it in
     * @param ?Closure(string, list<int|string>): array<int|string, ?string> $titles from a type and ids to titles by id
     * @param string $name the page's heading
     * @param ?Closure(Throwable): mixed $onFailure logs what went wrong, by default with error_log()
     */
    public function __construct(
        private readonly Analytics $analytics,
        private readonly ?Closure $allow = null,
        private readonly ?Closure $titles = null,
        private readonly string $name = 'Statistics',
        ?Closure $onFailure = null,
    ) {
        $this->onFailure = $onFailure
            ?? static fn (Throwable $failure): bool => error_log("memcounter dashboard: {$failure->getMessage()}");
    }

    /** Answers the request that PHP is serving. */
    public function serve(): void
    {
        $this->respond($_GET)->send();
    }

    /** @param array<mixed> $parameters those of the URL's query, as in $_GET */
    public function respond(array $parameters): Response
    {
        $labels = new Labels($this->titles, $this->onFailure);
        if ($this->allow === null || ($this->allow)() !== true) {
            return (new Page('Statistics', $labels))->message(
                403,
                'These statistics are private',
                'Sign in as someone who may see them. If the site is yours, give the dashboard its access rule.',
            );
        }
        $page = new Page($this->name, $labels);
        try {
            return $this->show($page, $labels, new Query($parameters, $this->analytics));
        } catch (QueryException $mistake) {
            return $page->message(400, 'There is a mistake in this address', $mistake->getMessage());
        } catch (InvalidArgumentException $refusal) {
            ($this->onFailure)($refusal);
            return $page->message(400, 'There is a mistake in this address', 'One of its filters cannot be used.');
        } catch (RequestException $failure) {
            // The page that asks for the live count says it, and would fill the log.
            if (!isset($parameters['live'])) {
                ($this->onFailure)($failure);
            }
            return $page->message(503, ...$this->explain($failure));
        }
    }

    private function show(Page $page, Labels $labels, Query $query): Response
    {
        if ($query->mistakes !== []) {
            return $page->mistakes($query);
        }
        if ($query->isLive) {
            $count = Labels::liveCount($query->select($this->analytics)->liveVisitors());
            return new Response(200, ['Content-Type' => 'text/plain; charset=utf-8'], $count);
        }
        $report = new Report($this->analytics, $query);
        return match (true) {
            $query->export !== null => (new Csv($report, $labels))->export($query->export),
            $query->table !== null => $page->table($report, $query->table),
            default => $page->overview($report),
        };
    }

    /** @return array{string, string} a heading and advice, in a site owner's words */
    private function explain(RequestException $failure): array
    {
        return match (true) {
            $failure instanceof MigrationException => [
                'The stored statistics need an upgrade',
                'Nothing is lost. Ask whoever runs the site to run the migrate command, and they will be back.',
            ],
            $failure instanceof ConfigurationException => [
                'The site\'s settings do not match its stored statistics',
                "What is stored is safe, but new views are not being counted. The cause is that $failure->reason.",
            ],
            $this->isAnswering() => [
                'This report could not be made',
                'Reload this page, or choose a shorter period. The site\'s error log has the cause.',
            ],
            default => [
                'The statistics are not answering',
                'Views are not being counted until they do. The site\'s error log has the cause.',
            ],
        };
    }

    private function isAnswering(): bool
    {
        try {
            $this->analytics->liveVisitors();
            return true;
        } catch (RequestException) {
            return false;
        }
    }
}
