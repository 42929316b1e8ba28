<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Log;

use Memcounter\Analytics\Hasher;
use Memcounter\Analytics\Http\Address;
use Memcounter\Analytics\Http\Tags;
use Memcounter\Analytics\Http\Visits;
use Memcounter\Analytics\Import\Pages;
use Memcounter\Analytics\Import\Tally;
use Memcounter\Analytics\View;
use Memcounter\Dimension\Dimensions;

/**
 * Makes views of what a log says. A log repeats its paths, visitors and referrers, so each is worked out once.
 *
 * A Subject is the levels of a type and an id, whether that id is open, and the target's tags as a text and
 * as they are. A Visitor is a text, its MAC, and the levels of the dimensions that it decides.
 *
 * @internal
 * @phpstan-import-type Entry from Format
 * @phpstan-type Subject array{string, string, bool, string, ?Tags}
 * @phpstan-type Visitor array{string, string, array<int, string>}
 */
final class LoggedViews
{
    private const NO_PAGE = '~^(?:image|font|audio|video)/|json|script|css|event-stream|(?<!xhtml\+)xml|text/plain~i';

    /** Bounds on what is remembered, which keep an import within PHP's usual 128 MB. */
    private const MEMORY_MAX = 25_000;
    private const KEY_BYTES_MAX = 500;

    /** @var array<int|string, Subject|string> by host and target; why it is left out, if it is */
    private array $subjects = [];

    /** @var array<int|string, Visitor|false> false for a bot */
    private array $visitors = [];

    /** @var array<int|string, array<int, string>> the levels that many visitors share, by their values */
    private array $levels = [];

    /** @var array<int|string, array{string, string, array<string, string>}> */
    private array $origins = [];

    public function __construct(
        private readonly Hasher $hasher,
        private readonly Dimensions $dimensions,
        private readonly Visits $visits,
        private readonly Pages $pages,
        private readonly Tally $tally,
    ) {
    }

    /**
     * @param Entry $entry
     * @return View|string or why it is none
     */
    public function make(int $date, int $hour, #[\SensitiveParameter] array $entry): View|string
    {
        [, $host, $address, , , $method, $target, $status, $referrer, $agent, $forwarded] = $entry;
        // A reader of one PDF asks for many parts of it, and each gets a 206.
        if ($method !== 'GET' || ($status[0] === '2' ? $status === '206' : $status !== '304')) {
            return $method === 'GET' ? 'errors and redirects' : 'other methods than GET';
        }
        $key = $host === null ? "$target" : "$host $target";
        $subject = $this->subjects[$key] ?? self::keep($this->subjects, $key, $this->subject("$target", "$host"));
        if (\is_string($subject)) {
            return $subject;
        }
        $key = "$address $forwarded $agent";
        if (isset($entry[Format::CONTENT_TYPE])) {
            $request = $entry[Format::REQUEST] ?? null;
            if ($subject[2] && preg_match(self::NO_PAGE, $entry[Format::CONTENT_TYPE]) === 1) {
                return Pages::FILES;
            }
            if ($request !== null && (!$request->isForShowing() || $request->isForFragment())) {
                return 'prefetches and parts of pages';
            }
            $key .= $request === null ? '' : implode($request->clientHints()) . $request->header('Accept-Language');
        }
        $visitor = $this->visitors[$key] ?? self::keep($this->visitors, $key, $this->visitor($entry));
        if ($visitor === false) {
            return 'bots';
        }
        [$type, $id, $hasOpenId, $tagged, $tags] = $subject;
        [$name, $mac, $levels] = $visitor;
        $key = "$host $tagged $referrer";
        $origin = $this->origins[$key] ?? self::keep($this->origins, $key, $this->origin("$host", $tags, "$referrer"));
        [$levels[Dimensions::ORIGIN], $levels[Dimensions::CAMPAIGN], $given] = $origin;

        $view = new View($date, $hour, '"views"', $type, $id, $levels, 1);
        $view->hasOpenId = $hasOpenId;
        $view->given = $given;
        $view->visitor = $name;
        $this->hasher->markVisitor($view, $mac);
        return $view;
    }

    /** @return Subject|string */
    private function subject(string $logged, string $host): array|string
    {
        // Servers write odd bytes as \xHH, and a quote as \".
        $target = stripcslashes($logged);
        $subject = $this->pages->subject($target, $host, isPage: false);
        $tags = str_contains($target, '?') ? Tags::of($target) : null;
        return is_string($subject) ? $subject : [...$subject, implode("\n", (array) $tags), $tags];
    }

    /**
     * @param Entry $entry
     * @return Visitor|false
     */
    private function visitor(#[\SensitiveParameter] array $entry): array|false
    {
        $agent = $entry[Format::AGENT] === null ? null : stripcslashes($entry[Format::AGENT]);
        $address = self::address($entry[Format::ADDRESS], $entry[Format::FORWARDED] ?? '');
        $values = $this->visits->audience($agent, $address, $entry[Format::REQUEST] ?? null);
        if ($values === null) {
            return false;
        }
        if ($agent === null) {
            $this->tally->note('This log has no user agents, so bots count too, and devices are unknown.');
        }
        if ($address === '') {
            $this->tally->note('Some lines have no address, so their views have no visitor.');
        }
        $key = implode('/', $values);
        $levels = $this->levels[$key] ?? self::keep($this->levels, $key, $this->dimensions->levels($values));
        $name = $address === '' ? '' : Address::lasting($address) . " $agent";
        return [$name, $this->hasher->ofVisitor($name), $levels];
    }

    /**
     * The last public address that a proxy has named, or else the peer's. A private one stands only in a
     * private network, and not with a port, which is how a log names the server behind a proxy.
     */
    private static function address(#[\SensitiveParameter] string $first, #[\SensitiveParameter] string $last): string
    {
        if ($last === '' && !str_contains($first, ',')) {
            return Address::read($first);
        }
        $texts = array_map(trim(...), array_reverse(explode(',', "$first,$last")));
        $addresses = array_filter(array_map(Address::read(...), $texts));
        $public = array_filter($addresses, static fn (string $address): bool => !Address::isPrivate($address));
        return current($public) ?: current(array_intersect_assoc($addresses, $texts)) ?: Address::read($first);
    }

    /** @return array{string, string, array<string, string>} the levels of origin and campaign, and the values */
    private function origin(string $host, ?Tags $tags, string $referrer): array
    {
        $values = $this->visits->origin($referrer === '-' ? '' : $referrer, $tags, $host);
        $levels = $this->dimensions->levels($values);
        return [$levels[Dimensions::ORIGIN], $levels[Dimensions::CAMPAIGN], $values];
    }

    /**
     * @template T
     * @param array<int|string, T> $memory
     * @param T $value
     * @return T
     */
    private static function keep(array &$memory, #[\SensitiveParameter] string $key, mixed $value): mixed
    {
        if (count($memory) === self::MEMORY_MAX) {
            $memory = [];
        }
        if (strlen($key) <= self::KEY_BYTES_MAX) {
            $memory[$key] = $value;
        }
        return $value;
    }
}
