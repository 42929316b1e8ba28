<?php

declare(strict_types=1);

// signalled-client.php ADDRESS: a worker that handles SIGUSR1 makes one call, and prints how it failed.

require __DIR__ . '/../../../src/php/autoload.php';

pcntl_signal(SIGUSR1, fn () => null);
echo "ready\n";
try {
    (new Memcounter\Client($argv[1], timeout: 1))->inc(1);
} catch (Memcounter\RequestException $failure) {
    echo $failure->getMessage();
}
