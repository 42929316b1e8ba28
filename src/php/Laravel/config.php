<?php

declare(strict_types=1);

return [
    // The daemon. These are the arguments of Memcounter\Client, so any other of them may be added.
    'client' => [
        'address' => env('MEMCOUNTER_ADDRESS') ?: 'tcp://127.0.0.1:11711',
        'password' => env('MEMCOUNTER_PASSWORD') ?: null,
        'timeout' => (float) (env('MEMCOUNTER_TIMEOUT') ?: 0.2),
        'persistent' => true,
    ],

    // The zone that decides the day. The first view stores it for good. Null is the application's.
    'timezone' => env('MEMCOUNTER_TIMEZONE'),

    // The key of the visitors' hashes. Null is the application's key.
    'secret' => env('MEMCOUNTER_SECRET'),

    // The first level of every key. Applications that share a daemon each need their own.
    'root' => env('MEMCOUNTER_ROOT', 9000),

    // Whether the middleware records. The application's own tests are not visits.
    'record' => filter_var(env('MEMCOUNTER_RECORD', env('APP_ENV') !== 'testing'), FILTER_VALIDATE_BOOL),

    // Paths that are never recorded, and never imported, with * for anything.
    'except' => [],

    // The parameters of a query that tell pages apart, such as 'p' for /?p=123.
    'page_parameters' => [],

    // Links from these hosts are the site's own, like those from the request's host and from APP_URL's.
    'hosts' => [],

    // Where the country comes from: a header that your CDN sets, or the path of a MaxMind file.
    'country_header' => env('MEMCOUNTER_COUNTRY_HEADER'),
    'country_database' => env('MEMCOUNTER_COUNTRY_DATABASE'),

    // Dimensions of your own, such as 'plan' => ['place' => 1, 'values' => ['free', 'pro']].
    'dimensions' => [],

    // The script of the directive @memcounter, and the events that it may report. A path of null turns it off.
    'script' => ['path' => env('MEMCOUNTER_SCRIPT_PATH', 'memcounter/script'), 'events' => []],

    // Only those whom the gate viewMemcounter allows can see the dashboard. A path of null turns it off.
    'dashboard' => [
        'path' => env('MEMCOUNTER_PATH', 'memcounter'),
        'middleware' => ['web'],
    ],
];
