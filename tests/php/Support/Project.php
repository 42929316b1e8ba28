<?php

declare(strict_types=1);

namespace Memcounter\Tests\Support;

/** A user's Composer project. Its only registry holds this library and what is in vendor/, so it needs no network. */
final class Project
{
    public readonly string $folder;

    /** @param ?string $skeleton a package of vendor/ to start from, as `composer create-project` does */
    public function __construct(private Scratch $scratch, ?string $skeleton = null)
    {
        $this->folder = "$scratch->folder/project";
        $manifest = [];
        if ($skeleton === null) {
            mkdir($this->folder);
        } else {
            $scratch->start(['cp', '-R', Scratch::SOURCE . "/vendor/$skeleton", $this->folder])->succeed();
            $manifest = array_filter(self::read("$this->folder/composer.json"));
            unset($manifest['require-dev']);
        }
        $manifest['repositories'] = [['packagist.org' => false], ['type' => 'package', 'package' => $this->packages()]];
        $manifest['config']['optimize-autoloader'] = false;
        file_put_contents("$this->folder/composer.json", json_encode($manifest));
    }

    public function requireLibrary(): self
    {
        $this->start(['composer', 'require', '--no-interaction', '--no-audit', 'memcounter/memcounter'])->succeed();
        return $this;
    }

    /** Starts a command in the project's folder. */
    public function start(array $command, array $environment = []): Process
    {
        $home = $this->scratch->folder;
        $environment += ['HOME' => $home, 'COMPOSER_HOME' => "$home/composer", 'COMPOSER_ALLOW_SUPERUSER' => '1'];
        return $this->scratch->start(['env', '--chdir', $this->folder, ...$command], $environment);
    }

    private function packages(): array
    {
        $library = "{$this->scratch->folder}/library";
        mkdir("$library/src", recursive: true);
        $this->scratch->start(['cp', '-R', Scratch::SOURCE . '/src/php', "$library/src"])->succeed();
        copy(Scratch::SOURCE . '/composer.json', "$library/composer.json");
        $packages = [$library => ['version' => '1.0.0'] + self::read(Scratch::SOURCE . '/composer.json')];
        foreach (self::read(Scratch::SOURCE . '/vendor/composer/installed.json')['packages'] as $package) {
            $packages[realpath(Scratch::SOURCE . "/vendor/$package[name]")] = $package;
        }
        foreach ($packages as $folder => &$package) {
            unset($package['source'], $package['installation-source'], $package['notification-url']);
            $package['dist'] = ['type' => 'path', 'url' => $folder];
            // The library is copied, so that it finds the project's vendor/ above itself.
            $package['transport-options'] = ['symlink' => $folder !== $library, 'relative' => false];
        }
        return array_values($packages);
    }

    private static function read(string $file): array
    {
        return json_decode(file_get_contents($file), true, flags: JSON_THROW_ON_ERROR);
    }
}
