<?php

declare(strict_types=1);

namespace Memcounter;

use Memcounter\Wire\Syntax;

/** One checked command of the protocol. A bad argument throws \InvalidArgumentException. */
final class Command
{
    private function __construct(public readonly string $text, private readonly bool $answersPairs = false)
    {
    }

    public static function get(int|string $key): self
    {
        return new self('get ' . Syntax::key($key));
    }

    public static function set(int|string $key, int $value = 0): self
    {
        return new self('set ' . Syntax::key($key) . " $value");
    }

    public static function inc(int|string $key, int $by = 1): self
    {
        return new self('inc ' . Syntax::key($key) . " $by");
    }

    public static function dec(int|string $key, int $by = 1): self
    {
        return new self('dec ' . Syntax::key($key) . " $by");
    }

    public static function sum(int|string $pattern): self
    {
        return new self('sum ' . Syntax::pattern($pattern));
    }

    public static function count(int|string $pattern): self
    {
        return new self('count ' . Syntax::pattern($pattern));
    }

    public static function list(int|string $pattern, ?int $limit = null, int|string|null $after = null): self
    {
        $bounds = $after === null
            ? Syntax::limit($limit)
            : Syntax::limit($limit ?? Syntax::LIMIT_MAX) . ' ' . Syntax::key($after);
        return new self('list ' . Syntax::pattern($pattern) . $bounds, true);
    }

    public static function group(int|string $pattern, int $depth): self
    {
        return new self('group ' . Syntax::pattern($pattern) . Syntax::depth($depth), true);
    }

    public static function top(int|string $pattern, int $depth, int $limit = 10): self
    {
        return new self('top ' . Syntax::pattern($pattern) . Syntax::depth($depth) . Syntax::limit($limit), true);
    }

    public static function del(int|string $pattern, ?int $limit = null): self
    {
        return new self('del ' . Syntax::pattern($pattern) . Syntax::limit($limit));
    }

    public static function atLeast(int|string $key, int $value): self
    {
        return new self('atleast ' . Syntax::key($key) . " $value");
    }

    public static function below(int|string $key, int $value): self
    {
        return new self('below ' . Syntax::key($key) . " $value");
    }

    public static function once(int|string $key, ?int $seconds = null): self
    {
        return new self('once ' . Syntax::key($key) . Syntax::seconds($seconds));
    }

    public static function expire(int|string $key, int $seconds): self
    {
        return new self('expire ' . Syntax::key($key) . Syntax::seconds($seconds));
    }

    public static function ttl(int|string $key): self
    {
        return new self('ttl ' . Syntax::key($key));
    }

    public static function keep(int|string $key): self
    {
        return new self('keep ' . Syntax::key($key));
    }

    public static function flush(): self
    {
        return new self('flush');
    }

    public static function stats(): self
    {
        return new self('stats', true);
    }

    /**
     * @internal
     * @return int|array<int|string, int>|Status|null what this command's field of a reply means
     */
    public function decode(string $field): int|array|Status|null
    {
        $number = (int) $field;
        if ((string) $number === $field) {
            return $number;
        }
        if ($field === 'N') {
            return $this->answersPairs ? [] : null;
        }
        if ($this->answersPairs && str_contains($field, '=')) {
            return self::pairs($field);
        }
        return Status::tryFrom($field) ?? throw new RequestException('unreadable reply ' . Syntax::quote($field), true);
    }

    /** @return array<int|string, int> PHP keeps a key that is too big for an int as a string */
    private static function pairs(string $field): array
    {
        $pairs = [];
        foreach (explode(',', $field) as $pair) {
            [$name, $value] = explode('=', $pair);
            $pairs[$name] = (int) $value;
        }
        return $pairs;
    }
}
