<?php

declare(strict_types=1);

// A router for PHP's server, whose one process keeps its persistent socket between scripts.
// With ?leave it sends those bytes and ends, as an aborted script does. With ?inc it is a client.

require __DIR__ . '/../../../src/php/autoload.php';

$address = getenv('ADDRESS');
if (isset($_GET['leave'])) {
    fwrite(stream_socket_client($address, flags: STREAM_CLIENT_CONNECT | STREAM_CLIENT_PERSISTENT), $_GET['leave']);
    exit;
}
try {
    echo (new Memcounter\Client($address, 30, true, getenv('PASSWORD') ?: null))->inc($_GET['inc']);
} catch (Memcounter\RequestException $failure) {
    echo $failure->mayHaveBeenApplied ? 'maybe' : 'not applied';
}
