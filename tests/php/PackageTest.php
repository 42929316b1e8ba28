<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Tests\Support\Scratch;
use Memcounter\Tests\Support\TestCase;
use ReflectionClass;

final class PackageTest extends TestCase
{
    /** The repository is made from the working tree, which need not be one itself. */
    public function testComposerInstallsItFromAGitUrl(): void
    {
        $folder = $this->scratch->folder;
        $run = fn (...$command) => $this->scratch
            ->start($command, ['COMPOSER_HOME' => "$folder/home", 'COMPOSER_ALLOW_SUPERUSER' => '1', 'HOME' => $folder])
            ->succeed();
        mkdir("$folder/repository/src", recursive: true);
        $run('cp', '-R', Scratch::SOURCE . '/composer.json', 'repository');
        $run('cp', '-R', Scratch::SOURCE . '/src/php', 'repository/src');
        $git = ['git', '-C', 'repository', '-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
        $run(...$git, ...['init', '--initial-branch=main']);
        $run(...$git, ...['add', '.']);
        $run(...$git, ...['commit', '--message=Test']);
        $run('composer', 'validate', '--strict', '--working-dir=repository');

        file_put_contents("$folder/composer.json", '{"repositories": {"packagist.org": false}}');
        $run('composer', 'config', 'repositories.memcounter', 'vcs', "file://$folder/repository/.git");
        $run('composer', 'require', '--no-interaction', '--no-audit', 'memcounter/memcounter:dev-main');

        // -n leaves out every extension that is not built in.
        $script = 'require "vendor/autoload.php";
            $views = new Memcounter\Analytics(new Memcounter\Client($argv[1], 30), "Europe/Kyiv", "a secret");
            $views->record("post", "42", ["locale" => "uk"], visitor: 1, eventId: 2, at: 1792843200);
            echo json_encode($views->top("2026-10-24", "2026-10-24"));';
        $this->assertSame(
            '[{"type":"post","id":42,"views":1,"deduplicated":1}]',
            $run(PHP_BINARY, '-n', '-r', $script, $this->daemon()->address),
        );
        $this->assertStringContainsString('Usage:', $run('vendor/bin/memcounter-shards', '--help'));
    }

    public function testEveryDeclarationHasAType(): void
    {
        $root = Scratch::SOURCE . '/src/php/';
        $files = glob("$root{,*/}[A-Z]*.php", GLOB_BRACE);
        $this->assertGreaterThan(20, count($files));
        foreach ($files as $file) {
            $class = new ReflectionClass('Memcounter\\' . strtr(substr($file, strlen($root), -4), '/', '\\'));
            foreach ($class->getProperties() as $property) {
                $inherited = $property->class !== $class->name;
                $this->assertTrue($inherited || $property->hasType(), "$class->name::$$property->name");
            }
            foreach (array_filter($class->getMethods(), fn ($method) => $method->isUserDefined()) as $method) {
                $this->assertTrue($method->isConstructor() || $method->hasReturnType(), "$class->name::$method->name");
                foreach ($method->getParameters() as $parameter) {
                    $this->assertTrue($parameter->hasType(), "$class->name::$method->name($$parameter->name)");
                }
            }
        }
    }
}
