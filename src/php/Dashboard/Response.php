<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/** An HTTP response, to send as it is or to copy into a framework's own. */
final class Response
{
    /** The figures are private, and out of date at once. */
    private const ALWAYS = [
        'Cache-Control' => 'no-store, private',
        'Referrer-Policy' => 'same-origin',
        // A page cache in nginx is often told to ignore Cache-Control.
        'X-Accel-Expires' => '0',
        'X-Content-Type-Options' => 'nosniff',
        'X-Robots-Tag' => 'noindex',
    ];

    /** @var array<string, string> */
    public readonly array $headers;

    /** @param array<string, string> $headers */
    public function __construct(public readonly int $status, array $headers, public readonly string $body)
    {
        $this->headers = $headers + self::ALWAYS;
    }

    public function send(): void
    {
        http_response_code($this->status);
        foreach ($this->headers as $name => $value) {
            header("$name: $value");
        }
        echo $this->body;
    }
}
