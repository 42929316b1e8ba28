<?php

declare(strict_types=1);

namespace Memcounter\Tests\Support;

use PHPUnit\Framework\Assert;

/** Laravel's own skeleton, after `composer require` and every piece of PHP in doc/laravel.md. */
final class LaravelApplication
{
    private const FILES = __DIR__ . '/../Laravel';

    public readonly string $folder;
    private Project $project;

    public function __construct(Scratch $scratch)
    {
        $this->project = new Project($scratch, 'laravel/laravel');
        $this->folder = $this->project->folder;
        copy("$this->folder/.env.example", "$this->folder/.env");
        $this->project->requireLibrary();

        $manual = file_get_contents(Scratch::SOURCE . '/doc/laravel.md');
        preg_match_all('~^```php\n(.*)\n((?s).*?)^```~m', $manual, $blocks);
        foreach ($blocks[1] as $index => $comment) {
            Assert::assertStringStartsWith('// ', $comment);
            $this->add(substr($comment, 3), $blocks[2][$index]);
        }
        $this->add('routes/web.php', 'require ' . var_export(self::FILES . '/routes.php', true) . ';');
        copy(self::FILES . '/migration.php', "$this->folder/database/migrations/2026_01_01_000000_blog.php");
        touch("$this->folder/database/database.sqlite");
        foreach ([['key:generate'], ['migrate'], ['vendor:publish', '--tag=memcounter-config']] as $command) {
            $this->artisan($command)->succeed();
        }
        $plan = "'dimensions' => ['plan' => ['place' => 1, 'values' => ['free', 'pro']]]";
        $this->replace('config/memcounter.php', "'dimensions' => []", $plan);
    }

    public function artisan(array $arguments, array $environment = []): Process
    {
        return $this->project->start([PHP_BINARY, 'artisan', '-n', '--no-ansi', ...$arguments], $environment);
    }

    public function replace(string $file, string $old, string $new): void
    {
        $text = file_get_contents("$this->folder/$file");
        Assert::assertStringContainsString($old, $text);
        file_put_contents("$this->folder/$file", str_replace($old, $new, $text));
    }

    /** Puts code where the manual says: in the skeleton's empty method, or else at the end of the file. */
    private function add(string $file, string $code): void
    {
        $opening = [
            'bootstrap/app.php' => '(Middleware $middleware): void {',
            'app/Providers/AppServiceProvider.php' => "boot(): void\n    {",
        ][$file] ?? null;
        if ($opening !== null) {
            $this->replace($file, $opening, "$opening\n$code");
        } else {
            $path = "$this->folder/$file";
            file_put_contents($path, (is_file($path) ? '' : "<?php\n") . $code, FILE_APPEND);
        }
    }
}
