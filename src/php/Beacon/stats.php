<?php

declare(strict_types=1);

// Statistics for any site. Copy this file to where PHP serves it, and fill it in. Its address is then
// the dashboard, and each page to be counted gets: <script src="https://HOST/stats.php?script" defer></script>

use Memcounter\Analytics;
use Memcounter\Client;
use Memcounter\Site;
use Memcounter\Standalone;

// Where Composer has installed the library.
require '/opt/memcounter/vendor/autoload.php';

$analytics = new Analytics(
    new Client('tcp://127.0.0.1:11711', timeout: 0.2, persistent: true),
    // The zone that decides the day. The first view stores it for good.
    timezone: 'UTC',
    // The key of the visitors' hashes. Make one with: php -r 'echo bin2hex(random_bytes(32));'
    secret: '',
    site: new Site(
        // The hosts of the pages, if they differ from that of this file.
        hosts: [],
        // Behind a proxy or a CDN: the headers in which it gives the visitor's country and address.
        countryHeader: null,
        addressHeader: null,
        // The parameters that tell pages apart, such as 'p' for WordPress's /?p=123.
        pageParameters: [],
    ),
);

(new Standalone(
    $analytics,
    // For the dashboard: at least 16 characters.
    password: '',
    // What pages may report beside views, such as 'signup'.
    events: [],
))->serve();
