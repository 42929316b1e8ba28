<?php

declare(strict_types=1);

namespace Memcounter\Tests\Support;

/** A test's own folder, ports and processes. */
final class Scratch
{
    public const SOURCE = __DIR__ . '/../../..';

    public readonly string $folder;
    private array $locks = [];
    private array $processes = [];

    public function __construct()
    {
        $this->folder = sys_get_temp_dir() . '/memcounter-' . bin2hex(random_bytes(6));
        mkdir($this->folder, 0700);
    }

    public static function build(): string
    {
        return getenv('MEMCOUNTER_BUILD') ?: self::SOURCE . '/build';
    }

    /** The first of ten free ports. They lie below those that the kernel hands out. */
    public function ports(): int
    {
        while (true) {
            $first = random_int(2000, 3199) * 10;
            $listeners = array_map(
                fn ($port) => @stream_socket_server("tcp://127.0.0.1:$port"),
                range($first, $first + 9),
            );
            if (!in_array(false, $listeners, true)) {
                // The last one stays open, which keeps other tests out of the block.
                $this->locks[] = end($listeners);
                return $first;
            }
        }
    }

    public function start(array $command, array $environment = []): Process
    {
        $log = "$this->folder/" . count($this->processes) . '.log';
        return $this->processes[] = new Process($command, $log, $this->folder, $environment);
    }

    /** Starts one of tests/php/scripts. */
    public function script(string $name, int|string ...$arguments): Process
    {
        return $this->start([PHP_BINARY, __DIR__ . "/../scripts/$name.php", ...$arguments]);
    }

    /** Ends every process, and returns all that they printed. */
    public function clear(): string
    {
        $output = '';
        foreach (array_reverse($this->processes) as $process) {
            $process->stop();
            $output .= $process->output();
        }
        exec('rm -rf ' . escapeshellarg($this->folder));
        $this->locks = [];
        return $output;
    }
}
