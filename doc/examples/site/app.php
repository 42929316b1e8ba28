<?php

declare(strict_types=1);

namespace Example;

use Memcounter\Analytics;
use Memcounter\Client;

const TIMEZONE = 'Europe/Kyiv';

const POSTS = [
    1 => 'Sourdough without a schedule',
    2 => 'Five soups for a cold week',
    3 => 'Why onions take longer than recipes say',
    4 => 'Sharpening a knife on a whetstone',
    5 => 'Varenyky with sour cherries',
    6 => 'Pickles in three days',
    7 => 'Looking after a cast-iron pan',
    8 => 'Stock from scraps',
];

function analytics(): Analytics
{
    $client = new Client(getenv('MEMCOUNTER_ADDRESS'), timeout: 5, persistent: true);
    return new Analytics($client, timezone: TIMEZONE, secret: getenv('MEMCOUNTER_SECRET'));
}

/** Every value goes through this on its way into a page. */
function html(int|string $text): string
{
    return htmlspecialchars((string) $text);
}

/** @param array<string, mixed> $values the variables of the page */
function render(string $page, string $title, array $values = []): void
{
    extract($values);
    header("Content-Security-Policy: default-src 'self'");
    require __DIR__ . '/pages/layout.php';
}
