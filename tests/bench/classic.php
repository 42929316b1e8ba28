<?php

/**
 * The classic test: sends one increment at a time and waits for each reply.
 *
 *     php classic.php PORT native|redis REQUESTS COUNTERS
 *
 * Prints the seconds that the requests took.
 */

declare(strict_types=1);

$fail = static function (string $message): never {
    fwrite(STDERR, "$message\n");
    exit(1);
};

if ($argc !== 5) {
    $fail('usage: php classic.php PORT native|redis REQUESTS COUNTERS');
}
$redis = $argv[2] === 'redis';
$requests = (int) $argv[3];
$counters = (int) $argv[4];
$socket = stream_socket_client("tcp://127.0.0.1:$argv[1]") ?: $fail('cannot connect');

$began = hrtime(true);
for ($i = 1; $i <= $requests; $i++) {
    $key = '1-' . mt_rand(1, $counters);
    fwrite($socket, $redis
        ? sprintf("*3\r\n$6\r\nINCRBY\r\n$%d\r\n%s\r\n$%d\r\n%d\r\n", strlen($key), $key, strlen("$i"), $i)
        : "inc $key $i;\n");
    $reply = fgets($socket) ?: $fail('no reply');
    if ((int) ltrim($reply, ':') < 1) {
        $fail("the server answered $reply");
    }
}
echo (hrtime(true) - $began) / 1e9, "\n";
