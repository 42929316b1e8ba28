<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Tests\Support\Project;
use Memcounter\Tests\Support\Scratch;
use Memcounter\Tests\Support\TestCase;

final class PackageTest extends TestCase
{
    private const SCRIPT = '
        $views = new Memcounter\Analytics(new Memcounter\Client($argv[1], 30), "Europe/Kyiv", "a secret");
        $views->record("post", "42", ["locale" => "uk"], visitor: 1, eventId: 2, at: 1792843200);
        echo json_encode($views->top("2026-10-24", "2026-10-24"));';
    private const TOP = '[{"type":"post","id":42,"views":1,"deduplicated":1}]';

    public function testComposerInstallsAllThatARequestNeeds(): void
    {
        $project = (new Project($this->scratch))->requireLibrary();
        $run = fn (...$command) => $project->start($command, ['TMPDIR' => $this->scratch->folder])->succeed();
        $run('composer', 'validate', '--strict', '--no-check-lock', Scratch::SOURCE . '/composer.json');

        $request = '$_SERVER += ["REQUEST_METHOD" => "GET", "HTTP_USER_AGENT" => "Mozilla/5.0 (X11) Firefox/130.0"];
            echo $views->recordRequest()->name;';
        $script = 'require "vendor/autoload.php";' . self::SCRIPT . $request;
        $this->assertSame(self::TOP . 'FirstView', $run(PHP_BINARY, '-r', $script, $this->daemon()->address));
        $this->assertStringContainsString('Usage:', $run('vendor/bin/memcounter-shards', '--help'));
        $this->assertStringContainsString('Usage:', $run('vendor/bin/memcounter-analytics', '--help'));
    }

    /** -n leaves out every extension that is not built in. */
    public function testTheRestWorksWithNoPackageAndNoExtension(): void
    {
        $script = 'require ' . var_export(Scratch::SOURCE . '/src/php/autoload.php', true) . ';' . self::SCRIPT;
        $php = $this->scratch->start([PHP_BINARY, '-n', '-r', $script, $this->daemon()->address]);
        $this->assertSame(self::TOP, $php->succeed());
    }
}
