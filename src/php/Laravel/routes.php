<?php

declare(strict_types=1);

use Illuminate\Support\Facades\Route;
use Memcounter\Laravel\DashboardController;

if (config('memcounter.dashboard.path')) {
    Route::get(config('memcounter.dashboard.path'), DashboardController::class)
        ->name('memcounter')
        ->middleware(config('memcounter.dashboard.middleware', ['web']));
}
