<?php

declare(strict_types=1);

// relay.php PORT ADDRESS COMMAND: passes one client's requests to a daemon, but refuses those with the command.

[, $port, $address, $command] = $argv;
$listener = stream_socket_server("tcp://127.0.0.1:$port");
$daemon = stream_socket_client($address);
echo "listening\n";

$client = stream_socket_accept($listener, 600);
while ($request = fgets($client)) {
    if (str_contains($request, ";$command ")) {
        fwrite($client, "EIN\n");
    } else {
        fwrite($daemon, $request);
        fwrite($client, fgets($daemon));
    }
}
