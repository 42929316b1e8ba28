<?php

declare(strict_types=1);

namespace Memcounter\Tests\Support;

/** The response to one request, made as a browser would make it unless the headers say otherwise. */
final class Http
{
    public readonly int $status;
    public readonly string $head;
    public readonly string $body;

    public function __construct(string $url, array $headers = [], string $method = 'GET')
    {
        $headers += ['User-Agent' => Browser::AGENT, 'Accept' => 'text/html'];
        $this->body = file_get_contents($url, context: stream_context_create(['http' => [
            'method' => $method,
            'header' => array_map(fn ($name, $value) => "$name: $value", array_keys($headers), $headers),
            'ignore_errors' => true,
            'follow_location' => false,
        ]]));
        $this->head = implode("\n", $http_response_header);
        $this->status = (int) explode(' ', $this->head)[1];
    }
}
