<?php

declare(strict_types=1);

namespace Memcounter\Dimension;

/**
 * A fixed set of values, each with the other names that it goes by.
 *
 * @internal
 */
final class Table implements Vocabulary
{
    public const DEVICES = [
        'desktop' => ['computer', 'laptop'],
        'mobile' => ['phone', 'smartphone', 'phablet', 'feature phone'],
        'tablet' => [],
        'tv' => ['smart tv', 'smarttv'],
        'console' => [],
        'wearable' => ['watch'],
    ];

    public const BROWSERS = [
        'chrome' => ['google chrome', 'chrome mobile', 'chrome mobile ios', 'mobile chrome', 'chromium'],
        'safari' => ['mobile safari'],
        'firefox' => ['mozilla firefox', 'firefox mobile', 'firefox mobile ios', 'firefox focus'],
        'edge' => ['microsoft edge'],
        'opera' => ['opera mobile', 'opera mini', 'opera gx', 'opera touch'],
        'samsung' => ['samsung internet', 'samsung browser'],
        'brave' => [],
        'vivaldi' => ['vivaldi mobile ios'],
        'yandex' => ['yandex browser'],
        'uc' => ['uc browser'],
        'duckduckgo' => ['duckduckgo privacy browser'],
        'ie' => ['internet explorer'],
        'webview' => ['chrome webview', 'android webview', 'safari (in-app)', 'mobile app'],
    ];

    public const SYSTEMS = [
        'windows' => [],
        'macos' => ['mac', 'macintosh', 'mac os', 'mac os x', 'os x', 'osx'],
        'linux' => ['gnu/linux', 'ubuntu', 'debian', 'fedora'],
        'android' => ['androidos'],
        'ios' => [],
        'chromeos' => ['chrome os'],
        'ipados' => [],
        'harmonyos' => [],
        'bsd' => ['freebsd', 'openbsd'],
    ];

    /** @param array<string, list<string>> $aliases by value */
    public function __construct(private readonly array $aliases)
    {
    }

    public function value(string $plain): string
    {
        foreach ($this->aliases as $value => $aliases) {
            if ($plain === $value || in_array($plain, $aliases, true)) {
                return $value;
            }
        }
        return self::OTHER;
    }
}
