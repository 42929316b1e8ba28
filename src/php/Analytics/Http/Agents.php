<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Http;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Store;
use Memcounter\RequestException;

/**
 * Remembers what each user agent is, since finding out takes milliseconds. The answers are kept in
 * the daemon, where all of a site's processes find them, under a keyed hash of the agent:
 *
 *     ROOT-AGENTS-0-0-0-BUCKET-HASH-"mobile/chrome/android"
 *
 * A full bucket is emptied, so that made-up agents cannot fill the memory.
 *
 * @internal
 */
final class Agents
{
    private const BUCKETS = 16_384;
    private const BUCKET_MAX = 8;
    private const SECONDS = 7 * 24 * 3600;
    private const BYTES_MAX = 500;
    private const HINT_BYTES_MAX = 200;
    private const SEEN_MAX = 50_000;

    /** Chrome and Firefox have a new one every month, and no answer depends on it since their release 100. */
    private const RELEASE = '~\b(?:Chrome/|CriOS/|Firefox/|FxiOS/|Edg/|rv:)\K[1-9]\d\d(?:\.\d+)*~';
    private const BOT = 'bot';

    /** @var array<int|string, array<string, string>> by agent and hints; empty for a bot */
    private array $seen = [];
    private ?AgentParser $parser = null;

    public function __construct(
        private readonly Store $store,
        private readonly ?string $cacheDirectory,
        private readonly bool $onlyReads,
    ) {
    }

    /**
     * @param array<string, string> $hints client hints by header
     * @return ?array<string, string> device, browser and os; null for a bot
     */
    public function classify(#[\SensitiveParameter] string $agent, #[\SensitiveParameter] array $hints = []): ?array
    {
        $agent = \substr($agent, 0, self::BYTES_MAX);
        $key = \preg_replace(self::RELEASE, '1', $agent) ?? $agent;
        foreach ($hints as $name => $hint) {
            $hints[$name] = \substr($hint, 0, self::HINT_BYTES_MAX);
            $key .= "\n$name: $hints[$name]";
        }
        if (!isset($this->seen[$key])) {
            $answer = strlen($agent) > 1 ? $this->answer($key, $agent, $hints) : self::BOT;
            if (count($this->seen) === self::SEEN_MAX) {
                $this->seen = [];
            }
            $values = explode('/', $answer);
            $this->seen[$key] = count($values) === 3 ? array_combine(['device', 'browser', 'os'], $values) : [];
        }
        return $this->seen[$key] ?: null;
    }

    /** @param array<string, string> $hints */
    private function answer(
        #[\SensitiveParameter] string $key,
        #[\SensitiveParameter] string $agent,
        #[\SensitiveParameter] array $hints,
    ): string {
        $hash = $this->store->hasher->keyed("agent:$key");
        $route = '0-' . $hash % self::BUCKETS;
        $bucket = "{$this->store->root}-" . Layout::AGENTS . "-0-0-$route";
        $entries = $this->send("list $bucket", $route);
        if (preg_match("~-$hash-\"([a-z/]+)\"=~", $entries, $entry) === 1) {
            return $entry[1];
        }
        $this->parser ??= new AgentParser($this->cacheDirectory);
        $answer = implode('/', $this->parser->parse($agent, $hints) ?? [self::BOT]);
        $room = substr_count($entries, '=') < self::BUCKET_MAX ? '' : "del $bucket;";
        if (!$this->onlyReads) {
            $this->send("{$room}once $bucket-$hash-\"$answer\" " . self::SECONDS, $route);
        }
        return $answer;
    }

    /** One shard that is down must not stop the views of the others, so it counts as knowing nothing. */
    private function send(string $commands, string $route): string
    {
        $deployment = $this->store->deployment;
        try {
            return $deployment->writer->request(implode(';', [...$deployment->guards(), $commands]), $route);
        } catch (RequestException $failure) {
            if (count($deployment->daemons) === 1) {
                throw new RequestException($failure->reason, false);
            }
            return '';
        }
    }
}
