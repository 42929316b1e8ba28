<?php

declare(strict_types=1);

namespace Memcounter;

/** What Analytics needs to know of a site to read its requests and logs. */
final class Site
{
    /**
     * @param list<string> $hosts its names beside the one that a request has; a link from these is internal
     * @param ?string $countryHeader a header that the site's proxy sets to the country, such as CF-IPCountry
     * @param ?string $countryDatabase the path of a MaxMind file, for requests without that header
     * @param ?string $addressHeader a header in which the site's proxy puts the visitor's address last
     * @param ?string $cacheDirectory for the parsed rules on user agents; by default a private temporary folder
     * @param ?\Closure(\Throwable): mixed $onFailure hears why recordRequest() failed; by default error_log() does
     */
    public function __construct(
        public readonly array $hosts = [],
        public readonly ?string $countryHeader = null,
        public readonly ?string $countryDatabase = null,
        public readonly ?string $addressHeader = null,
        public readonly ?string $cacheDirectory = null,
        public readonly ?\Closure $onFailure = null,
    ) {
    }
}
