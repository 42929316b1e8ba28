<?php

declare(strict_types=1);

namespace Memcounter;

use Memcounter\Dashboard\Response;

/** Statistics for a site with no PHP of its own: the script at "?script", and else the dashboard behind a password. */
final class Standalone
{
    /** Guesses are not limited, so the password has to outlast them. */
    private const PASSWORD_BYTES_MIN = 16;

    /**
     * @param list<string> $events as for Beacon
     * @param string $name as for Dashboard
     */
    public function __construct(
        private readonly Analytics $analytics,
        #[\SensitiveParameter] private readonly string $password,
        private readonly array $events = [],
        private readonly string $name = 'Statistics',
    ) {
    }

    /** Answers the request that PHP is serving. */
    public function serve(): void
    {
        $text = ['Content-Type' => 'text/plain; charset=utf-8'];
        if (isset($_GET['script'])) {
            (new Beacon($this->analytics, $this->events))->serve();
        } elseif (strlen($this->password) < self::PASSWORD_BYTES_MIN) {
            $advice = 'Give the statistics a password of at least ' . self::PASSWORD_BYTES_MIN . " characters.\n";
            (new Response(403, $text, $advice))->send();
        } elseif (!hash_equals(hash('sha256', $this->password), hash('sha256', $_SERVER['PHP_AUTH_PW'] ?? ''))) {
            $challenge = ['WWW-Authenticate' => 'Basic realm="Statistics", charset="UTF-8"'];
            (new Response(401, $challenge + $text, "Sign in with any name, and the statistics' password.\n"))->send();
        } else {
            (new Dashboard($this->analytics, static fn (): bool => true, name: $this->name))->serve();
        }
    }
}
