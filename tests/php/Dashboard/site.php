<?php

declare(strict_types=1);

// A site with nothing but the dashboard, which it shows under any path.

use Memcounter\Analytics;
use Memcounter\Client;
use Memcounter\CustomDimension;
use Memcounter\Dashboard;

require getenv('AUTOLOAD');

$plan = new CustomDimension('plan', 1, ['free', 'pro']);
$client = new Client(getenv('MEMCOUNTER_ADDRESS'), (float) getenv('TIMEOUT'));
$titles = fn (string $type, array $ids): array => match ($type) {
    'post' => array_combine($ids, array_map(fn ($id) => "Story number $id", $ids)),
    'echo' => array_combine($ids, $ids),
    'broken' => throw new RuntimeException('the database is down'),
    default => [],
};
(new Dashboard(new Analytics($client, 'Europe/Kyiv', 'a secret', [$plan]), fn () => true, $titles))->serve();
