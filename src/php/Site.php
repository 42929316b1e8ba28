<?php

declare(strict_types=1);

namespace Memcounter;

use Memcounter\Analytics\Http\FailureLog;

/** What Analytics needs to know of a site to read its requests and logs. */
final class Site
{
    /**
     * @param list<string> $hosts its names beside the one that a request has; a link from these is internal
     * @param ?string $countryHeader a header that the site's proxy sets to the country, such as CF-IPCountry
     * @param ?string $countryDatabase the path of a MaxMind file, for requests without that header
     * @param ?string $addressHeader a header in which the site's proxy puts the visitor's address last
     * @param ?string $cacheDirectory for the parsed rules on user agents; by default a private temporary folder
     * @param ?\Closure(\Throwable): mixed $onFailure hears of each failure of recordRequest(); by default
     *     error_log() gets a line a minute
     * @param list<string> $except paths that never count, with * for anything
     * @param list<string> $pageParameters those of a query that tell pages apart, such as p in /?p=123
     */
    public function __construct(
        public readonly array $hosts = [],
        public readonly ?string $countryHeader = null,
        public readonly ?string $countryDatabase = null,
        public readonly ?string $addressHeader = null,
        public readonly ?string $cacheDirectory = null,
        public readonly ?\Closure $onFailure = null,
        public readonly array $except = [],
        public readonly array $pageParameters = [],
    ) {
    }

    /** @internal */
    public function report(\Throwable $failure): void
    {
        if ($this->onFailure !== null) {
            ($this->onFailure)($failure);
        } elseif (($line = FailureLog::line($failure, $this->cacheDirectory)) !== null) {
            error_log($line);
        }
    }
}
