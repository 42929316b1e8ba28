<?php

declare(strict_types=1);

namespace Example;

use Memcounter\Analytics;
use Memcounter\Client;
use Memcounter\Site;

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

/** The timeout is the longest that a reader's page waits for the daemon. A failure goes to PHP's error log. */
function analytics(): Analytics
{
    $timeout = (float) (getenv('MEMCOUNTER_TIMEOUT') ?: 0.2);
    return new Analytics(
        new Client(getenv('MEMCOUNTER_ADDRESS'), $timeout, persistent: true),
        timezone: 'Europe/Kyiv',
        secret: getenv('MEMCOUNTER_SECRET'),
        site: new Site(countryHeader: 'CF-IPCountry'),
    );
}
