<?php

declare(strict_types=1);

namespace Memcounter\Laravel\Commands;

use Illuminate\Contracts\Http\Kernel as KernelContract;
use Illuminate\Database\Eloquent\ModelNotFoundException;
use Illuminate\Foundation\Http\Kernel;
use Illuminate\Http\Request;
use Illuminate\Routing\Exceptions\BackedEnumCaseNotFoundException;
use Illuminate\Routing\Route;
use Illuminate\Routing\Router;
use Memcounter\Analytics;
use Memcounter\Laravel\Models;
use Memcounter\Laravel\RecordView;
use Symfony\Component\HttpFoundation\Exception\RequestExceptionInterface;
use Symfony\Component\HttpKernel\Exception\HttpException;

/** @internal */
final class Import extends AnalyticsCommand
{
    /** @var string */
    protected $signature = 'memcounter:import
        {files* : Access logs in the combined format, also gzipped, or files of aggregates that end in .csv}';

    /** @var string */
    protected $description = 'Count the views in access logs or CSV files; safe to run twice';

    protected function perform(Analytics $analytics): bool
    {
        foreach ((array) $this->argument('files') as $file) {
            $imported = preg_match('/\.csv(\.gz)?$/iD', "$file") === 1
                ? $analytics->importCsv("$file", $this->line(...))
                : $analytics->importLog("$file", self::subject(...), $this->line(...));
            $this->components->info("$file: $imported");
        }
        return true;
    }

    /**
     * The subject that the middleware would have recorded. No controller runs.
     *
     * @return array{string, int|string}|true|null true counts it by its path, and null leaves it out
     */
    private static function subject(string $path): array|bool|null
    {
        $router = app(Router::class);
        try {
            $request = Request::create(rtrim((string) config('app.url'), '/') . $path);
            if (RecordView::isExcepted($request)) {
                return null;
            }
            $route = $router->getRoutes()->match($request);
            if ($route->named('memcounter') || !self::isRecorded($route)) {
                return null;
            }
            $router->substituteBindings($route);
            $router->substituteImplicitBindings($route);
            $model = Models::boundTo($route);
        } catch (HttpException | ModelNotFoundException | BackedEnumCaseNotFoundException | RequestExceptionInterface) {
            $model = null; // a file, or a page that has gone since
        }
        return $model === null ? true : Models::subject($model);
    }

    private static function isRecorded(Route $route): bool
    {
        // Making the kernel also tells the router what is in each group of middleware.
        $kernel = app(KernelContract::class);
        return ($kernel instanceof Kernel && $kernel->hasMiddleware(RecordView::class))
            || in_array(RecordView::class, app(Router::class)->gatherRouteMiddleware($route), true);
    }
}
