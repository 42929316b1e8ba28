<?php

declare(strict_types=1);

// first-view.php ADDRESS GATE VISITOR EVENT: records one view as soon as the file GATE is unlocked.

require __DIR__ . '/../../../src/php/autoload.php';

[, $address, $gate, $visitor, $event] = $argv;
$client = new Memcounter\Client($address, timeout: 30);
$views = new Memcounter\Analytics($client, timezone: 'Europe/Kyiv', secret: 'a secret');
$client->ping();

echo "ready\n";
flock(fopen($gate, 'r'), LOCK_SH);
echo $views->record('post', 42, ['locale' => 'uk'], $visitor, $event, strtotime('2026-10-24 12:00 UTC'))->name;
