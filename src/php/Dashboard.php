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
        if ($this->allow === null || ($this->allow)() !== true) {
            return (new Page('Statistics'))->message(
                403,
                'These statistics are private',
                'Sign in as someone who may see them. If the site is yours, give the dashboard its access rule.',
            );
        }
        $page = new Page($this->name);
        try {
            return $this->show($page, Query::parse($parameters, $this->analytics));
        } catch (QueryException $mistake) {
            return $page->message(400, 'There is a mistake in this address', $mistake->getMessage());
        } catch (InvalidArgumentException $refusal) {
            ($this->onFailure)($refusal);
            return $page->message(400, 'There is a mistake in this address', 'One of its filters cannot be used.');
        } catch (RequestException $failure) {
            ($this->onFailure)($failure);
            return $page->message(503, ...self::explain($failure));
        }
    }

    private function show(Page $page, Query $query): Response
    {
        $labels = new Labels($this->titles, $this->onFailure);
        $report = new Report($this->analytics, $query, $labels);
        return match (true) {
            $query->export !== null => Csv::export($report, $query->export),
            $query->table !== null => $page->table($report, $query->table),
            default => $page->overview($report),
        };
    }

    /** @return array{string, string} a heading and advice, in a site owner's words */
    private static function explain(Throwable $failure): array
    {
        return match (true) {
            $failure instanceof MigrationException => [
                'The stored statistics need an upgrade',
                'Nothing is lost. Ask whoever runs the site to run the migrate command, and they will be back.',
            ],
            $failure instanceof ConfigurationException => [
                'The site\'s settings do not match its stored statistics',
                'Nothing is lost. The site\'s error log names the setting.',
            ],
            default => [
                'The statistics are not answering',
                'Reload this page in a moment. If that does not help, the site\'s error log has the cause.',
            ],
        };
    }
}
