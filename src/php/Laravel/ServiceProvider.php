<?php

declare(strict_types=1);

namespace Memcounter\Laravel;

use Illuminate\Routing\Router;
use InvalidArgumentException;
use Memcounter\Analytics;
use Memcounter\Client;
use Memcounter\CustomDimension;
use Memcounter\Site;

/** Laravel finds this through composer.json. Nothing here connects to the daemon. */
final class ServiceProvider extends \Illuminate\Support\ServiceProvider
{
    public function register(): void
    {
        $this->mergeConfigFrom(__DIR__ . '/config.php', 'memcounter');
        $this->app->singletonIf(Client::class, static fn (): Client => new Client(...config('memcounter.client')));
        $this->app->singletonIf(Analytics::class, self::analytics(...));
        $this->app->singleton(Failsafe::class);
        $this->app->register(\Memcounter\Beacon\Laravel\ServiceProvider::class);
    }

    public function boot(Router $router): void
    {
        $router->aliasMiddleware('memcounter', RecordView::class);
        $this->loadRoutesFrom(__DIR__ . '/routes.php');
        if ($this->app->runningInConsole()) {
            $this->publishes([__DIR__ . '/config.php' => config_path('memcounter.php')], 'memcounter-config');
            $this->commands([
                Commands\Claim::class,
                Commands\Forget::class,
                Commands\Import::class,
                Commands\Migrate::class,
                Commands\Prune::class,
                Commands\Status::class,
            ]);
        }
    }

    private static function analytics(): Analytics
    {
        $config = config('memcounter');
        $dimensions = [];
        foreach ($config['dimensions'] as $name => $arguments) {
            $dimensions[] = new CustomDimension($name, ...$arguments);
        }
        $root = filter_var($config['root'], FILTER_VALIDATE_INT);
        if ($root === false) {
            throw new InvalidArgumentException('MEMCOUNTER_ROOT, or the setting root, must be a number such as 9000');
        }
        $host = parse_url((string) config('app.url'), PHP_URL_HOST);
        return new Analytics(
            app(Client::class),
            timezone: $config['timezone'] ?: config('app.timezone'),
            secret: (string) ($config['secret'] ?: config('app.key')),
            dimensions: $dimensions,
            root: $root,
            site: new Site(
                hosts: array_values(array_filter([$host, ...$config['hosts']])),
                countryHeader: $config['country_header'] ?: null,
                countryDatabase: $config['country_database'] ?: null,
                cacheDirectory: Failsafe::cacheDirectory(),
                onFailure: Failsafe::report(...),
                except: $config['except'],
                pageParameters: $config['page_parameters'],
            ),
        );
    }
}
