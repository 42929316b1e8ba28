<?php

declare(strict_types=1);

namespace Memcounter\Dimension;

/**
 * Values from a fixed table. The first name of a level is its label, and the others are aliases.
 *
 * @internal
 */
final class Table implements Vocabulary
{
    public const DEVICES = [
        'desktop' => 2, 'mobile' => 3, 'tablet' => 4, 'tv' => 5, 'console' => 6, 'wearable' => 7,
        'computer' => 2, 'phone' => 3, 'smartphone' => 3, 'smart tv' => 5, 'smarttv' => 5, 'watch' => 7,
    ];

    public const BROWSERS = [
        'chrome' => 2, 'safari' => 3, 'firefox' => 4, 'edge' => 5, 'opera' => 6, 'samsung' => 7, 'brave' => 8,
        'vivaldi' => 9, 'yandex' => 10, 'uc' => 11, 'duckduckgo' => 12, 'ie' => 13, 'webview' => 14,
        'google chrome' => 2, 'chrome mobile' => 2, 'mobile chrome' => 2, 'chromium' => 2, 'mobile safari' => 3,
        'mozilla firefox' => 4, 'firefox mobile' => 4, 'microsoft edge' => 5, 'opera mobile' => 6,
        'opera mini' => 6, 'samsung internet' => 7, 'samsung browser' => 7, 'yandex browser' => 10,
        'uc browser' => 11, 'internet explorer' => 13, 'chrome webview' => 14,
    ];

    public const SYSTEMS = [
        'windows' => 2, 'macos' => 3, 'linux' => 4, 'android' => 5, 'ios' => 6, 'chromeos' => 7, 'ipados' => 8,
        'harmonyos' => 9, 'bsd' => 10,
        'mac' => 3, 'mac os' => 3, 'mac os x' => 3, 'os x' => 3, 'osx' => 3, 'gnu/linux' => 4, 'ubuntu' => 4,
        'debian' => 4, 'fedora' => 4, 'androidos' => 5, 'chrome os' => 7, 'freebsd' => 10, 'openbsd' => 10,
    ];

    /** @param array<string, int> $levels */
    public function __construct(private readonly array $levels)
    {
    }

    public function level(string $value): int
    {
        return $this->levels[$value] ?? self::OTHER;
    }

    public function label(int $level): ?string
    {
        return array_search($level, $this->levels, true) ?: null;
    }
}
