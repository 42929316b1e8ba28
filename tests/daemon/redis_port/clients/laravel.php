<?php

// Usage: php laravel.php PORT AUTOLOADER CLIENT, in an empty folder. Laravel's default settings.

declare(strict_types=1);

use Illuminate\Contracts\Http\Kernel;
use Illuminate\Foundation\Application;
use Illuminate\Http\Request;
use Illuminate\Routing\Middleware\ThrottleRequestsWithRedis;
use Illuminate\Support\Facades\Cache;
use Illuminate\Support\Facades\Redis;
use Illuminate\Support\Facades\Route;

[, $_ENV['REDIS_PORT'], $autoloader, $_ENV['REDIS_CLIENT']] = $argv;
$_ENV += ['CACHE_STORE' => 'redis', 'LOG_CHANNEL' => 'stderr'];
require $autoloader;

is_dir('bootstrap/cache') || mkdir('bootstrap/cache', recursive: true);
$kernel = Application::configure(getcwd())->withMiddleware()->withExceptions()->create()->make(Kernel::class);
$kernel->bootstrap();

Route::get('/cache', fn () => 'hello')->middleware('throttle:2,60');
Route::get('/redis', fn () => 'hello')->middleware(ThrottleRequestsWithRedis::class . ':2,60');
$fiveTimes = fn (callable $attempt) => array_map($attempt, range(1, 5));
$visit = fn (string $path) => fn () => $kernel
    ->handle(Request::create($path, server: ['HTTP_ACCEPT' => 'application/json']))->getStatusCode();

Cache::put('old', 1);
$seen = ['flush' => [Cache::flush(), Cache::get('old')]];
$seen['cache'] = [
    Cache::add('hits', 5, 3600), Cache::add('hits', 6, 3600), Cache::increment('hits', 3), Cache::decrement('hits'),
    Cache::putMany(['a' => 1, 'b' => 2], 3600), Cache::forget('a'), Cache::many(['hits', 'a', 'b']),
];
$seen['throttle'] = $fiveTimes($visit('/cache'));
$seen['throttle_with_redis'] = $fiveTimes($visit('/redis'));
$seen['redis_throttle'] = $fiveTimes(
    fn () => Redis::throttle('mail')->block(0)->allow(2)->every(3600)->then(fn () => true, fn () => false),
);
echo json_encode($seen);
