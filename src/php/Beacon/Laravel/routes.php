<?php

declare(strict_types=1);

use Illuminate\Support\Facades\Route;
use Memcounter\Beacon\Laravel\Endpoint;

// It is outside the group "web", so it starts no session and sets no cookie.
if (config('memcounter.script.path')) {
    Route::match(['GET', 'POST'], config('memcounter.script.path'), Endpoint::class)->name(Endpoint::ROUTE);
}
