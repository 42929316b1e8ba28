<?php

declare(strict_types=1);

namespace Memcounter\Laravel\Commands;

use Illuminate\Console\Command;
use Illuminate\Console\ConfirmableTrait;
use InvalidArgumentException;
use Memcounter\Analytics;
use Memcounter\ImportException;
use Memcounter\RequestException;

/**
 * A command whose expected failures are one line and an exit status, with no stack trace.
 *
 * @internal
 */
abstract class AnalyticsCommand extends Command
{
    use ConfirmableTrait;

    public function handle(): int
    {
        try {
            return $this->perform(app(Analytics::class)) ? self::SUCCESS : self::FAILURE;
        } catch (ImportException | InvalidArgumentException | RequestException $failure) {
            $this->components->error($failure->getMessage());
            return self::FAILURE;
        }
    }

    /** @return bool false if the user called it off */
    abstract protected function perform(Analytics $analytics): bool;
}
