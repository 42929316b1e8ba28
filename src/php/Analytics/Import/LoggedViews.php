<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import;

use InvalidArgumentException;
use Memcounter\Analytics\Hasher;
use Memcounter\Analytics\Http\Paths;
use Memcounter\Analytics\Http\Tags;
use Memcounter\Analytics\Http\Visits;
use Memcounter\Analytics\View;
use Memcounter\Analytics\Views;
use Memcounter\Dimension\Dimensions;
use Memcounter\Wire\Syntax;

/**
 * Makes views of what a log says. A log repeats its paths, visitors and referrers, so each is worked out once.
 *
 * A Subject is the levels of a type and an id, whether that id is open, and the target if it has UTM
 * parameters. A Visitor is a text, its MAC, and the levels of the dimensions that it decides.
 *
 * @internal
 * @phpstan-type Subject array{string, string, bool, string}
 * @phpstan-type Visitor array{string, string, array<int, string>}
 */
final class LoggedViews
{
    private const NO_PAGE = '~^/\.well-known/|\.(?:css|m?js|map|json|xml|txt|rss|atom|webmanifest|ico|png|jpe?g|gif|svg'
        . '|webp|avif|woff2?|ttf|otf|eot|mp[34]|webm|wasm)$~iD';

    /** Bounds on what is remembered, which keep an import within PHP's usual 128 MB. */
    private const MEMORY_MAX = 25_000;
    private const KEY_BYTES_MAX = 400;

    /** @var array<int|string, array{string, mixed}|bool> by path */
    private array $choices = [];

    /** @var array<int|string, Subject|false> by target; false if it is no page */
    private array $subjects = [];

    /** @var array<int|string, Visitor|false> false for a bot */
    private array $visitors = [];

    /** @var array<string, array<int, string>> by software and country: the levels that many visitors share */
    private array $levels = [];

    /** @var array<int|string, array{string, string}> */
    private array $origins = [];

    /** @param \Closure(string): mixed $subjectOf the $subject of Analytics::importLog() */
    public function __construct(
        private readonly Hasher $hasher,
        private readonly Dimensions $dimensions,
        private readonly Views $views,
        private readonly Visits $visits,
        private readonly \Closure $subjectOf,
    ) {
    }

    /** Takes the texts as they are logged. Null if the target is no page, or the agent is a bot. */
    public function make(
        int $date,
        int $hour,
        string $host,
        string $target,
        string $referrer,
        #[\SensitiveParameter] string $address,
        #[\SensitiveParameter] string $agent,
    ): ?View {
        $subject = $this->subjects[$target] ?? self::keep($this->subjects, $target, $this->subject($target));
        if ($subject === false) {
            return null;
        }
        $key = "$address $agent";
        $visitor = $this->visitors[$key] ?? self::keep($this->visitors, $key, $this->visitor($address, $agent));
        if ($visitor === false) {
            return null;
        }
        [$type, $id, $hasOpenId, $tags] = $subject;
        [$name, $mac, $levels] = $visitor;
        $key = "$host $tags $referrer";
        $origin = $this->origins[$key] ?? self::keep($this->origins, $key, $this->origin($host, $tags, $referrer));
        [$levels[Dimensions::ORIGIN], $levels[Dimensions::CAMPAIGN], $campaign] = $origin;

        $view = new View($date, $hour, '"views"', $type, $id, $levels, 1);
        $view->hasOpenId = $hasOpenId;
        $view->campaign = $campaign;
        $view->visitor = $name;
        $this->hasher->markVisitor($view, $mac);
        return $view;
    }

    /** @return Subject|false */
    private function subject(string $logged): array|false
    {
        // Servers write odd bytes as \xHH, and a quote as \".
        $target = stripcslashes($logged);
        $path = Paths::path($target);
        $choice = $this->choices[$path] ?? self::keep($this->choices, $path, $this->choose($path));
        if ($choice === false) {
            return false;
        }
        [$type, $id] = $choice === true ? ['page', (new Paths())->id($target)] : $choice;
        return [
            $this->views->name($type, 'subject type'),
            Views::id($id === '' ? null : $id),
            $choice === true,
            stripos($target, 'utm_') === false ? '' : $target,
        ];
    }

    /** @return array{string, mixed}|bool a type and an id; true to count the path itself, and false to skip it */
    private function choose(string $path): array|bool
    {
        $answer = ($this->subjectOf)($path);
        if ($answer === null || is_bool($answer)) {
            return $answer === true && preg_match(self::NO_PAGE, $path) !== 1;
        }
        if (is_array($answer) && is_string($type = $answer['type'] ?? $answer[0] ?? null)) {
            return [$type, $answer['id'] ?? $answer[1] ?? null];
        }
        throw new InvalidArgumentException(
            'the subject of ' . Syntax::quote($path) . ' must be [$type, $id] with a string as the type, true or null'
        );
    }

    /** @return Visitor|false */
    private function visitor(#[\SensitiveParameter] string $address, #[\SensitiveParameter] string $logged): array|false
    {
        $agent = stripcslashes($logged);
        $software = $this->visits->software($agent);
        if ($software === null) {
            return false;
        }
        $values = $software + ['country' => $this->visits->country($address)];
        $levels = $this->levels[implode('/', $values)] ??= $this->dimensions->levels($values);
        $name = "$address $agent";
        return [$name, $this->hasher->ofVisitor($name), $levels];
    }

    /** @return array{string, string} the levels of the origin and the campaign */
    private function origin(string $host, string $tags, string $referrer): array
    {
        $values = $this->visits->origin($referrer === '-' ? '' : $referrer, Tags::of($tags), $host);
        $levels = $this->dimensions->levels($values);
        return [$levels[Dimensions::ORIGIN], $levels[Dimensions::CAMPAIGN], $values['campaign'] ?? ''];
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
