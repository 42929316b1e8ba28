<?php

declare(strict_types=1);

// peer.php PORT MANNER: a server that misbehaves, and prints each request that it gets.

[, $port, $manner] = $argv;
$listener = stream_socket_server("tcp://127.0.0.1:$port");
echo "listening\n";

while ($peer = stream_socket_accept($listener, 600)) {
    if ($manner === 'sips') {
        while (fread($peer, 8192)) {
            usleep(20_000);
        }
        continue;
    }
    echo $request = fgets($peer);
    $token = substr(strstr($request, ';', true), strlen('echo '));
    $pieces = match ($manner) {
        'hangs up' => [],
        'cuts short' => ["$token;12"],
        'stutters' => str_split("$token;123\n", 4),
        'never ends' => ["$token;", ...array_fill(0, 10_000, '1')],
        'babbles' => ["$token;what\n"],
        'misnumbers' => ["1$token;5\n"],
    };
    foreach ($pieces as $piece) {
        if (!@fwrite($peer, $piece)) {
            break;
        }
        usleep($manner === 'stutters' ? 25_000 : 5000); // a stutter outlasts one of the client's waits
    }
    fclose($peer);
}
