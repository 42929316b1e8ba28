<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

use InvalidArgumentException;
use Memcounter\Client;
use Memcounter\Shards;
use Memcounter\Wire\Syntax;
use RuntimeException;

/**
 * The command line of memcounter-shards.
 *
 * @internal
 */
final class Tool
{
    private const USAGE = <<<'TEXT'
        Usage: memcounter-shards label --shards LIST [--force]
               memcounter-shards check --shards LIST
               memcounter-shards reshard --from LIST --to LIST --proxy ADDRESS --route RULE... [--copy KEY...]
               memcounter-shards reopen --shards LIST

          label      makes empty daemons a set of shards; with --force, also ones that are not empty
          check      fails unless the daemons are a whole, open set of shards
          reshard    closes the old shards and copies them to new, empty ones behind the new proxy
          reopen     lets the old shards take writes again, to go back to them

          LIST                  native addresses with commas between: tcp://HOST:PORT or unix:///PATH
          --route ROOT=LEVELS   the levels that pick a key's shard: 1=2, views=5-6, or 3=all for no tag;
                                user=redis for a Redis client's text keys, such as user:{42}:posts.
                                ROOT is a number, a name, or * for all the others
          --copy KEY            a counter or a branch that every shard has, such as 9000-0
          --password-file FILE  the password of the daemons and the proxy

        TEXT;

    private const OPTIONS = [
        'label' => ['--shards', '--force', '--password-file'],
        'check' => ['--shards', '--password-file'],
        'reopen' => ['--shards', '--password-file'],
        'reshard' => ['--from', '--to', '--proxy', '--route', '--copy', '--password-file'],
    ];

    /** Seconds: enough for the flush of a full daemon. */
    private const TIMEOUT = 600.0;

    /** @var array<string, list<string>> */
    private array $options = [];

    /**
     * @param list<string> $arguments without the program's name
     * @return int the exit status
     */
    public static function main(array $arguments): int
    {
        if (array_intersect($arguments, ['-h', '--help']) !== []) {
            echo self::USAGE;
            return 0;
        }
        try {
            (new self())->run(array_shift($arguments) ?? '', $arguments);
            return 0;
        } catch (InvalidArgumentException | RuntimeException $failure) {
            fwrite(STDERR, 'memcounter-shards: ' . ($failure->reason ?? $failure->getMessage()) . "\n");
            return 1;
        }
    }

    /** @param list<string> $arguments */
    private function run(string $command, array $arguments): void
    {
        $known = self::OPTIONS[$command] ?? throw new InvalidArgumentException("name a command\n" . self::USAGE);
        while (($name = array_shift($arguments)) !== null) {
            if (!in_array($name, $known, true)) {
                throw new InvalidArgumentException("$command has no option " . Syntax::quote($name) . '; see --help');
            }
            $this->options[$name][] = $name === '--force'
                ? ''
                : array_shift($arguments) ?? throw new InvalidArgumentException("$name needs a value");
        }
        match ($command) {
            'label' => $this->label($this->clients('--shards')),
            'check' => Label::checkSet($this->clients('--shards')),
            'reshard' => $this->reshard(),
            'reopen' => Label::reopenSet($this->clients('--shards')),
        };
        echo "ok\n";
    }

    /** @param list<Client> $daemons */
    private function label(array $daemons): void
    {
        foreach ($daemons as $daemon) {
            if ($daemon->list('*', 1) !== [] && !isset($this->options['--force'])) {
                throw new RuntimeException(
                    "{$daemon->connection->address} is not empty. To change the number of shards, use reshard. With"
                    . ' --force these daemons become the whole set, and reports go on without whatever they lack'
                );
            }
        }
        Label::writeSet($daemons);
    }

    private function reshard(): void
    {
        $resharder = new Resharder(
            $this->clients('--from'),
            new Shards($this->value('--proxy'), $this->addresses('--to'), self::TIMEOUT, password: $this->password()),
            new Routes($this->options['--route'] ?? [], $this->options['--copy'] ?? []),
            static function (string $step): void {
                echo "$step\n";
            },
        );
        $resharder->run();
    }

    /** @return list<Client> */
    private function clients(string $option): array
    {
        return array_map(
            fn (string $address): Client => new Client($address, self::TIMEOUT, password: $this->password()),
            $this->addresses($option),
        );
    }

    /** @return list<string> */
    private function addresses(string $option): array
    {
        return array_map(trim(...), explode(',', $this->value($option)));
    }

    private function value(string $option): string
    {
        return count($this->options[$option] ?? []) === 1
            ? $this->options[$option][0]
            : throw new InvalidArgumentException("give $option once; see --help");
    }

    private function password(): ?string
    {
        if (!isset($this->options['--password-file'])) {
            return null;
        }
        $file = $this->value('--password-file');
        $text = @file_get_contents($file);
        return $text === false ? throw new RuntimeException("cannot read $file") : (string) strtok($text, "\r\n");
    }
}
