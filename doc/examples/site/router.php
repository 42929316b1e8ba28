<?php

declare(strict_types=1);

namespace Example;

use Memcounter\Dashboard;

require __DIR__ . '/../../../vendor/autoload.php';
require __DIR__ . '/app.php';

$path = strtok($_SERVER['REQUEST_URI'], '?');

if ($path === '/') {
    $title = 'Kitchen notes';
    require __DIR__ . '/page.php';
    analytics()->recordRequest();
} elseif (preg_match('~^/posts/([0-9]+)$~D', $path, $match) === 1 && isset(POSTS[$match[1]])) {
    $title = POSTS[$match[1]];
    require __DIR__ . '/page.php';
    analytics()->recordRequest(type: 'post', id: $match[1]);
} elseif ($path === '/stats') {
    (new Dashboard(
        analytics(),
        // Only this machine can reach the example. A real site asks its login here.
        allow: static fn (): bool => PHP_SAPI === 'cli-server' && $_SERVER['REMOTE_ADDR'] === '127.0.0.1',
        titles: static fn (string $type, array $ids): array => $type === 'post' ? POSTS : ['/' => 'Home'],
        name: 'Kitchen notes',
    ))->serve();
} else {
    http_response_code(404);
}
