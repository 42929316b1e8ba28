<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import;

use InvalidArgumentException;
use Memcounter\Analytics\Http\Paths;
use Memcounter\Analytics\Views;
use Memcounter\Wire\Syntax;

/**
 * Gives an imported address the subject that a request for it would have had.
 *
 * @internal
 */
final class Pages
{
    public const FILES = 'files, feeds and calls of scripts';

    /** A log does not say what an answer was, so files, feeds and calls of scripts are known by their paths. */
    private const NO_PAGE = '~^/(?:\.well-known|api|graphql|_next|_nuxt|_vercel|cdn-cgi|livewire|sanctum|broadcasting'
        . '|socket\.io|_debugbar|_wdt|healthz|healthcheck|readyz|livez)(?:/|$)'
        . '|/wp-(?:json|admin|includes)(?:/|$)|/(?:admin-ajax|wp-cron|wp-login|xmlrpc)\.php$'
        . '|/(?:feed|rss|atom)(?:/(?:atom|rss2?|rdf))?/?$'
        . '|\.(?:css|[cm]?js|map|json|xml|txt|rss|atom|webmanifest|ico|png|jpe?g|gif|svg|bmp|webp|avif|woff2?|ttf|otf'
        . '|eot|mp[34]|m3u8|webm|wasm|axd)$~iD';
    private const NO_PAGE_QUERY = '/[?&](?:rest_route|wc-ajax|feed)=/';

    private const SIGNED = '/[?&]signature=/';
    private const CHOICES_MAX = 25_000;

    /** @var array<int|string, array{string, mixed}|bool> by host and path, and whether it is signed */
    private array $choices = [];

    /** @param ?\Closure(string, bool, string): mixed $subjectOf the $subject of an import */
    public function __construct(
        private readonly Views $views,
        private readonly Paths $paths,
        private readonly ?\Closure $subjectOf,
    ) {
    }

    /**
     * @param string $host as the file has it
     * @param bool $isPage whether that is certain, whatever the path looks like
     * @return array{string, string, bool}|string the levels of the type and the id, and whether that is the
     *     path; or why it is left out
     */
    public function subject(string $target, string $host, bool $isPage): array|string
    {
        $path = Paths::path($target);
        $choice = $this->paths->isExcepted($path) ? false : $this->choose($path, $target, $host);
        if ($choice === false) {
            return 'paths that are left out';
        }
        $isFile = preg_match(self::NO_PAGE, $path) === 1 || preg_match(self::NO_PAGE_QUERY, $target) === 1;
        if ($choice === true && !$isPage && $isFile) {
            return self::FILES;
        }
        [$type, $id] = $choice === true ? ['page', $this->paths->id($target)] : $choice;
        return [$this->views->name($type, 'subject type'), Views::maskedId($id === '' ? null : $id), $choice === true];
    }

    /** @return array{string, mixed}|bool a type and an id; true to count the path itself, and false to skip it */
    private function choose(string $path, string $target, string $host): array|bool
    {
        if ($this->subjectOf === null || strlen($path) > Syntax::NAME_MAX) {
            return true;
        }
        if (count($this->choices) === self::CHOICES_MAX) {
            $this->choices = [];
        }
        $isSigned = preg_match(self::SIGNED, $target) === 1;
        $host = Hosts::domain($host);
        return $this->choices[(int) $isSigned . "$host $path"]
            ??= self::check($path, ($this->subjectOf)($path, $isSigned, $host));
    }

    /** @return array{string, mixed}|bool */
    private static function check(string $path, mixed $answer): array|bool
    {
        if ($answer === null || is_bool($answer)) {
            return $answer === true;
        }
        if (is_array($answer) && is_string($type = $answer['type'] ?? $answer[0] ?? null)) {
            return [$type, $answer['id'] ?? $answer[1] ?? null];
        }
        throw new InvalidArgumentException(
            'the subject of ' . Syntax::quote($path) . ' must be [$type, $id] with a string as the type, true or null'
        );
    }
}
