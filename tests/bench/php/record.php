<?php

declare(strict_types=1);

// record.php SECONDS memcounter|statements|procedure|full SOCKET: records new events, each with a visitor.

namespace Bench;

require __DIR__ . '/../../../src/php/autoload.php';
require __DIR__ . '/common.php';
require __DIR__ . '/SqlRecorder.php';

[, $seconds, $way, $socket] = $argv;
$views = array_map(static fn (): array => view(), range(1, 50_000));
$run = bin2hex(random_bytes(8));
gc_disable(); // or both sides would pay for scans of the prepared views

if ($way === 'memcounter') {
    $analytics = analytics(new \Memcounter\Client("unix://$socket", timeout: 10));
    $record = static fn (int $id, array $dimensions, string $visitor, string $event): mixed
        => $analytics->record('post', $id, $dimensions, $visitor, $event);
} else {
    $sql = new SqlRecorder($socket);
    $record = match ($way) {
        'statements' => $sql->byStatements(...),
        'procedure' => $sql->byProcedure(...),
        'full' => $sql->byFullProcedure(...),
    };
}
repeat((float) $seconds, static function (int $call) use ($record, $views, $run): void {
    [$id, $dimensions, $visitor] = $views[$call % count($views)];
    $record($id, $dimensions, $visitor, "$run-$call");
});
