<?php

declare(strict_types=1);

// A page for PHP-FPM. It records its request if it is told a daemon's ADDRESS, and prints what came of that.

namespace Bench;

require __DIR__ . '/../../../vendor/autoload.php';

if ($_SERVER['ADDRESS'] !== '') {
    $client = new \Memcounter\Client($_SERVER['ADDRESS'], timeout: 10, persistent: true);
    $site = new \Memcounter\Site(countryHeader: 'CF-IPCountry');
    echo (new \Memcounter\Analytics($client, 'Europe/Kyiv', 'a secret', site: $site))->recordRequest()->name;
}
