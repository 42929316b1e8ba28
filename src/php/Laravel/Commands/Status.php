<?php

declare(strict_types=1);

namespace Memcounter\Laravel\Commands;

use Illuminate\Support\Facades\Gate;
use Illuminate\Support\Facades\Route;
use Memcounter\Analytics;
use Memcounter\Laravel\DashboardController;

/** @internal */
final class Status extends AnalyticsCommand
{
    /** @var string */
    protected $signature = 'memcounter:status';

    /** @var string */
    protected $description = 'Check that the daemon answers, and show what is being counted';

    protected function perform(Analytics $analytics): bool
    {
        $today = $analytics->today();
        $gate = DashboardController::GATE;
        $facts = [
            'Views today' => number_format($analytics->total($today, $today)['views']),
            'First day' => $analytics->firstDay() ?? 'none yet',
            'Time zone' => $analytics->timezone(),
            'Recording' => config('memcounter.record') ? 'on' : 'off',
            'Dashboard' => match (true) {
                !Route::has('memcounter') => 'off',
                !Gate::has($gate) => "closed until you define the gate $gate",
                default => route('memcounter'),
            },
        ];
        foreach ($facts as $name => $value) {
            $this->components->twoColumnDetail($name, $value);
        }
        foreach ($analytics->warnings() as $warning) {
            $this->components->warn($warning);
        }
        return true;
    }
}
