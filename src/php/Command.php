<?php

declare(strict_types=1);

namespace Memcounter;

use InvalidArgumentException;
use Memcounter\Wire\Decimal;
use Memcounter\Wire\Pairs;
use Memcounter\Wire\Syntax;

/**
 * One checked command of the protocol. A bad argument throws \InvalidArgumentException.
 *
 * A key or pattern is the protocol's text, or an array in which each int or string is exactly one level.
 * An amount with a fraction is a numeric string, in arguments and in answers.
 *
 * @phpstan-type AnyKey int|string|array<int|string|\Stringable>
 * @phpstan-type AnyPattern int|string|array<int|string|\Stringable|Level>
 * @phpstan-type Row array{int|string|list<int|string>, int|string}
 * @phpstan-type Result int|string|array<int|string, int|string>|list<Row>|Status|null
 * @phpstan-type Answer int|string|array<mixed>|null
 * @template-covariant T of Answer = Answer what it answers, unless it does nothing
 */
final class Command
{
    /** @param ?Pairs $pairs how to read the answer; null if it is one number */
    private function __construct(public readonly string $text, private readonly ?Pairs $pairs = null)
    {
    }

    /**
     * @param AnyKey $key
     * @return self<int|string|null>
     */
    public static function get(int|string|array $key): self
    {
        return new self('get ' . Syntax::key($key));
    }

    /**
     * @param AnyKey $key
     * @return self<int>
     */
    public static function set(int|string|array $key, int $value = 0): self
    {
        return new self('set ' . Syntax::key($key) . " $value");
    }

    /**
     * @param AnyKey $key
     * @return self<int|string>
     */
    public static function inc(int|string|array $key, int $by = 1): self
    {
        return new self('inc ' . Syntax::key($key) . " $by");
    }

    /**
     * @param AnyKey $key
     * @return self<int|string>
     */
    public static function dec(int|string|array $key, int $by = 1): self
    {
        return new self('dec ' . Syntax::key($key) . " $by");
    }

    /**
     * @param AnyKey $key
     * @return self<int|string>
     */
    public static function add(int|string|array $key, int|float|string $amount): self
    {
        return new self('add ' . Syntax::key($key) . ' ' . Decimal::of($amount));
    }

    /**
     * @param AnyKey $key
     * @return self<int|string>
     */
    public static function put(int|string|array $key, int|float|string $amount): self
    {
        return new self('put ' . Syntax::key($key) . ' ' . Decimal::of($amount));
    }

    /**
     * @param AnyKey $key
     * @return self<int|string>
     */
    public static function max(int|string|array $key, int|float|string $value): self
    {
        return new self('max ' . Syntax::key($key) . ' ' . Decimal::of($value));
    }

    /**
     * @param AnyKey $key
     * @return self<int|string>
     */
    public static function min(int|string|array $key, int|float|string $value): self
    {
        return new self('min ' . Syntax::key($key) . ' ' . Decimal::of($value));
    }

    /**
     * @param AnyPattern $pattern
     * @return self<int|string>
     */
    public static function sum(int|string|array $pattern): self
    {
        return new self('sum ' . Syntax::pattern($pattern));
    }

    /**
     * @param AnyPattern $pattern
     * @return self<int>
     */
    public static function count(int|string|array $pattern): self
    {
        return new self('count ' . Syntax::pattern($pattern));
    }

    /**
     * @param AnyPattern $pattern
     * @param AnyKey|null $after
     * @return self<array<int|string, int|string>>
     */
    public static function list(
        int|string|array $pattern,
        ?int $limit = null,
        int|string|array|null $after = null,
    ): self {
        $bounds = $after === null
            ? Syntax::limit($limit)
            : Syntax::limit($limit ?? Syntax::LIMIT_MAX) . ' ' . Syntax::key($after);
        return new self('list ' . Syntax::pattern($pattern) . $bounds, Pairs::ByKey);
    }

    /**
     * @param AnyPattern $pattern
     * @return self<array<int|string, int|string>>
     */
    public static function group(int|string|array $pattern, int $depth): self
    {
        return new self('group ' . Syntax::pattern($pattern) . Syntax::depth($depth), Pairs::ByLevel);
    }

    /**
     * @param AnyPattern $pattern
     * @return self<array<int|string, int|string>>
     */
    public static function top(int|string|array $pattern, int $depth, int $limit = 10, int $skip = 0): self
    {
        $bounds = Syntax::depth($depth) . Syntax::limit($limit) . Syntax::skip($skip);
        return new self('top ' . Syntax::pattern($pattern) . $bounds, Pairs::ByLevel);
    }

    /**
     * @param AnyPattern $pattern
     * @return self<int>
     */
    public static function distinct(int|string|array $pattern, int $depth): self
    {
        return new self('distinct ' . Syntax::pattern($pattern) . Syntax::depth($depth));
    }

    /**
     * @param AnyPattern $pattern
     * @return self<?int>
     */
    public static function rank(int|string|array $pattern, int $depth, int|string $level): self
    {
        return new self('rank ' . Syntax::pattern($pattern) . Syntax::depth($depth) . ' ' . Syntax::level($level));
    }

    /**
     * @param AnyKey $key
     * @return self<?int>
     */
    public static function index(int|string|array $key): self
    {
        return new self('index ' . Syntax::key($key));
    }

    /**
     * @param AnyKey $key
     * @return self<?int>
     */
    public static function unindex(int|string|array $key): self
    {
        return new self('unindex ' . Syntax::key($key));
    }

    /**
     * @param AnyKey $key
     * @return self<int>
     */
    public static function see(int|string|array $key, int|string $member): self
    {
        return new self('see ' . Syntax::key($key) . ' ' . Syntax::level($member));
    }

    /**
     * @param AnyPattern $pattern
     * @return ($depth is null ? self<int> : self<array<int|string, int>>)
     */
    public static function uniques(int|string|array $pattern, ?int $depth = null): self
    {
        return $depth === null
            ? new self('uniques ' . Syntax::pattern($pattern))
            : new self('uniques ' . Syntax::pattern($pattern) . Syntax::depth($depth), Pairs::ByLevel);
    }

    /**
     * @param AnyPattern $pattern
     * @return self<array<int, int>>
     */
    public static function sketch(int|string|array $pattern): self
    {
        return new self('sketch ' . Syntax::pattern($pattern), Pairs::ByKey);
    }

    /**
     * @param AnyPattern $pattern
     * @return self<int>
     */
    public static function del(int|string|array $pattern, ?int $limit = null): self
    {
        return new self('del ' . Syntax::pattern($pattern) . Syntax::limit($limit));
    }

    /**
     * @param AnyPattern $key
     * @return self<int|string>
     */
    public static function atLeast(int|string|array $key, int|float|string $value): self
    {
        return new self('atleast ' . Syntax::pattern($key) . ' ' . Decimal::of($value));
    }

    /**
     * @param AnyPattern $key
     * @return self<int|string>
     */
    public static function below(int|string|array $key, int|float|string $value): self
    {
        return new self('below ' . Syntax::pattern($key) . ' ' . Decimal::of($value));
    }

    /**
     * @param AnyKey $key
     * @return self<int>
     */
    public static function once(int|string|array $key, ?int $seconds = null): self
    {
        return new self('once ' . Syntax::key($key) . Syntax::seconds($seconds));
    }

    /**
     * @param AnyKey $key
     * @return self<int>
     */
    public static function rate(int|string|array $key, int $limit, int $seconds, int $cost = 1): self
    {
        $bucket = Syntax::tokens($limit, 1) . Syntax::seconds($seconds);
        return new self('rate ' . Syntax::key($key) . $bucket . Syntax::tokens($cost, 0));
    }

    /**
     * @param AnyKey $key
     * @return self<?int>
     */
    public static function expire(int|string|array $key, int $seconds): self
    {
        return new self('expire ' . Syntax::key($key) . Syntax::seconds($seconds));
    }

    /**
     * @param AnyKey $key
     * @return self<?int>
     */
    public static function ttl(int|string|array $key): self
    {
        return new self('ttl ' . Syntax::key($key));
    }

    /**
     * @param AnyKey $key
     * @return self<?int>
     */
    public static function keep(int|string|array $key): self
    {
        return new self('keep ' . Syntax::key($key));
    }

    /** @return self<int> */
    public static function flush(): self
    {
        return new self('flush');
    }

    /** @return self<array<string, int>> */
    public static function stats(): self
    {
        return new self('stats', Pairs::ByKey);
    }

    /**
     * This list, group, top or uniques, with rows of [levels or level, value] as its result.
     *
     * @return self<list<Row>>
     */
    public function asRows(): self
    {
        return new self($this->text, match (true) {
            str_starts_with($this->text, 'list ') => Pairs::KeyRows,
            $this->pairs === Pairs::ByLevel, $this->pairs === Pairs::LevelRows => Pairs::LevelRows,
            default => throw new InvalidArgumentException(Syntax::quote($this->text) . ' answers no keys or levels'),
        });
    }

    /**
     * @internal
     * @return T|Status what this command's field of a reply means
     */
    public function decode(string $field): int|string|array|Status|null
    {
        $number = (int) $field;
        if ((string) $number === $field) {
            return $number;
        }
        if ($field === 'N') {
            return $this->pairs === null ? null : [];
        }
        if ($this->pairs !== null && str_contains($field, '=')) {
            return $this->pairs->read($field);
        }
        return Status::tryFrom($field) ?? Decimal::read($field)
            ?? throw new RequestException('unreadable reply ' . Syntax::quote($field), true);
    }

    /** @internal */
    public function failure(Status $status, bool $mayHaveBeenApplied = false): RequestException
    {
        $reason = $status === Status::Conflict && str_starts_with($this->text, 'list ')
            ? 'the daemon no longer knows where the last page ended; start again'
            : $status->reason();
        return new RequestException(Syntax::quote($this->text) . ": $reason", $mayHaveBeenApplied);
    }
}
