<?php

declare(strict_types=1);

namespace Memcounter\Beacon\Laravel;

use Illuminate\View\Compilers\BladeCompiler;

/**
 * Adds the Blade directive and its endpoint.
 *
 * @internal
 */
final class ServiceProvider extends \Illuminate\Support\ServiceProvider
{
    public function boot(): void
    {
        $this->loadRoutesFrom(__DIR__ . '/routes.php');
        $this->callAfterResolving('blade.compiler', static function (BladeCompiler $blade): void {
            $blade->directive('memcounter', static fn (): string => '<?php echo \\' . Script::class . '::tags(); ?>');
        });
    }
}
