"""The protocol's commands, each with the way to read its answer."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any, Generic, TypeAlias, TypeVar, overload

from ._errors import failure
from ._syntax import (
    LEVELS_MAX,
    VALUE_MAX,
    Amount,
    Key,
    KeyLevel,
    Pattern,
    ReadLevel,
    Value,
    integer,
    read_decimal,
    read_key,
    read_level,
    read_value,
    spell_amount,
    spell_key,
    spell_level,
    spell_pattern,
    spell_whole,
)

LIMIT_MAX = 100_000
SECONDS_MAX = 2**32 - 1

T = TypeVar("T", covariant=True)
R = TypeVar("R")
Totals: TypeAlias = dict[ReadLevel, Value]
Estimates: TypeAlias = dict[ReadLevel, int]
Counters: TypeAlias = dict[tuple[ReadLevel, ...], Value]


def _optional(read: Callable[[str], R]) -> Callable[[str], R | None]:
    return lambda field: None if field == "N" else read(field)


def _pairs(name: Callable[[str], T], value: Callable[[str], R]) -> Callable[[str], dict[T, R]]:
    def read(field: str) -> dict[T, R]:
        pairs = () if field == "N" else (pair.split("=") for pair in field.split(","))
        return {name(left): value(right) for left, right in pairs}

    return read


def _flag(field: str) -> bool:
    return field != "N" and int(field) > 0


def holds(field: str) -> bool:
    """Reads a guard's answer."""
    if field != "F":
        read_value(field)
    return field != "F"


_optional_value = _optional(read_value)
_optional_int = _optional(int)
_totals = _pairs(read_level, read_value)
_estimates = _pairs(read_level, int)
_counters = _pairs(read_key, read_value)


def _grouping(pattern: Pattern, depth: int) -> str:
    return f"{spell_pattern(pattern)} {integer('depth', depth, 1, LEVELS_MAX)}"


def _limit(limit: int | None) -> str:
    return "" if limit is None else f" {integer('limit', limit, 1, LIMIT_MAX)}"


def lifetime(seconds: int) -> int:
    return integer("seconds", seconds, 1, SECONDS_MAX)


class Request(Generic[T]):
    """A line for the daemon, and how to read its reply."""

    __slots__ = ("_read", "text")

    def __init__(self, text: str, read: Callable[[str], T]) -> None:
        self.text = text
        self._read = read

    def __repr__(self) -> str:
        return f"<{self.text}>"

    def _result(self, reply: str) -> T:
        try:
            return self._read(reply)
        except ValueError:
            raise failure(self.text, reply) from None


class Command(Request[T]):
    """One checked command, for a batch. The clients have a method of the same name for each."""

    __slots__ = ()

    @staticmethod
    def get(key: Key) -> "Command[Value | None]":
        """The counter, or None."""
        return Command(f"get {spell_key(key)}", _optional_value)

    @staticmethod
    def set(key: Key, value: int = 0) -> "Command[int]":
        """Stores a whole number."""
        return Command(f"set {spell_key(key)} {spell_whole(value)}", int)

    @staticmethod
    def inc(key: Key, by: int = 1) -> "Command[Value]":
        """Adds a whole number, and gives the new value."""
        return Command(f"inc {spell_key(key)} {spell_whole(by)}", read_value)

    @staticmethod
    def dec(key: Key, by: int = 1) -> "Command[Value]":
        """Subtracts a whole number, and gives the new value."""
        return Command(f"dec {spell_key(key)} {spell_whole(by)}", read_value)

    @staticmethod
    def add(key: Key, amount: Amount) -> "Command[Decimal]":
        """Adds an exact amount, which may be negative, and gives the new value."""
        return Command(f"add {spell_key(key)} {spell_amount(amount)}", read_decimal)

    @staticmethod
    def put(key: Key, amount: Amount) -> "Command[Decimal]":
        """Stores an exact amount."""
        return Command(f"put {spell_key(key)} {spell_amount(amount)}", read_decimal)

    @staticmethod
    def max(key: Key, amount: Amount) -> "Command[Value]":
        """Stores the amount if the counter is missing or smaller, and gives the counter."""
        return Command(f"max {spell_key(key)} {spell_amount(amount)}", read_value)

    @staticmethod
    def min(key: Key, amount: Amount) -> "Command[Value]":
        """Stores the amount if the counter is missing or larger, and gives the counter."""
        return Command(f"min {spell_key(key)} {spell_amount(amount)}", read_value)

    @staticmethod
    def sum(pattern: Pattern) -> "Command[Value]":
        """The total of the matches."""
        return Command(f"sum {spell_pattern(pattern)}", read_value)

    @staticmethod
    def count(pattern: Pattern) -> "Command[int]":
        """The number of matches."""
        return Command(f"count {spell_pattern(pattern)}", int)

    @staticmethod
    def list(
        pattern: Pattern, limit: int | None = None, after: Key | None = None
    ) -> "Command[Counters]":
        """The matches by key: at most `limit` of them, from beyond the key `after`."""
        if after is not None and limit is None:
            limit = LIMIT_MAX
        start = "" if after is None else f" {spell_key(after)}"
        return Command(f"list {spell_pattern(pattern)}{_limit(limit)}{start}", _counters)

    @staticmethod
    def group(pattern: Pattern, depth: int) -> "Command[Totals]":
        """The matches added up by their level at `depth`, which counts from 1."""
        return Command(f"group {_grouping(pattern, depth)}", _totals)

    @staticmethod
    def top(pattern: Pattern, depth: int, limit: int = 10, skip: int = 0) -> "Command[Totals]":
        """The largest groups in order, after leaving out `skip` places."""
        start = f" {integer('skip', skip, 0, VALUE_MAX)}" if skip else ""
        limit = integer("limit", limit, 1, LIMIT_MAX)
        return Command(f"top {_grouping(pattern, depth)} {limit}{start}", _totals)

    @staticmethod
    def rank(pattern: Pattern, depth: int, level: KeyLevel) -> "Command[int | None]":
        """A group's place in `top`, from 1; None if there is no such group."""
        return Command(f"rank {_grouping(pattern, depth)} {spell_level(level)}", _optional_int)

    @staticmethod
    def distinct(pattern: Pattern, depth: int) -> "Command[int]":
        """The exact number of groups."""
        return Command(f"distinct {_grouping(pattern, depth)}", int)

    @staticmethod
    def index(key: Key) -> "Command[bool]":
        """Keeps a branch's counters in order of value. False if there is nothing at the key."""
        return Command(f"index {spell_key(key)}", _flag)

    @staticmethod
    def unindex(key: Key) -> "Command[bool]":
        """Drops a branch's index. False if it had none."""
        return Command(f"unindex {spell_key(key)}", _flag)

    @staticmethod
    def indexed(key: Key) -> "Command[bool]":
        """Whether a branch has an index."""
        return Command(f"indexed {spell_key(key)}", _flag)

    @staticmethod
    def delete(pattern: Pattern, limit: int | None = None) -> "Command[int]":
        """The protocol's `del`: removes the matches, and gives their number."""
        return Command(f"del {spell_pattern(pattern)}{_limit(limit)}", int)

    @staticmethod
    def see(key: Key, member: KeyLevel) -> "Command[bool]":
        """Adds a member to a sketch, and tells whether the sketch changed."""
        return Command(f"see {spell_key(key)} {spell_level(member)}", _flag)

    @overload
    @staticmethod
    def uniques(pattern: Pattern) -> "Command[int]": ...

    @overload
    @staticmethod
    def uniques(pattern: Pattern, depth: int) -> "Command[Estimates]": ...

    @staticmethod
    def uniques(pattern: Pattern, depth: int | None = None) -> "Command[Any]":
        """Estimates the different members of the matching sketches, in all or by level."""
        if depth is None:
            return Command(f"uniques {spell_pattern(pattern)}", int)
        return Command(f"uniques {_grouping(pattern, depth)}", _estimates)

    @staticmethod
    def sketch(pattern: Pattern) -> "Command[dict[int, int]]":
        """The raw words of the matching sketches, merged."""
        return Command(f"sketch {spell_pattern(pattern)}", _pairs(int, int))

    @staticmethod
    def at_least(pattern: Pattern, amount: Amount) -> "Command[bool]":
        """A guard: the counter, or the sum of a pattern with a Level, is the amount or more."""
        return Command(f"atleast {spell_pattern(pattern)} {spell_amount(amount)}", holds)

    @staticmethod
    def below(pattern: Pattern, amount: Amount) -> "Command[bool]":
        """A guard: the counter, or the sum of a pattern with a Level, is less than the amount."""
        return Command(f"below {spell_pattern(pattern)} {spell_amount(amount)}", holds)

    @staticmethod
    def once(key: Key, seconds: int | None = None) -> "Command[bool]":
        """A guard: the counter did not exist. It now does, for `seconds` if they are given."""
        end = "" if seconds is None else f" {lifetime(seconds)}"
        return Command(f"once {spell_key(key)}{end}", holds)

    @staticmethod
    def rate(key: Key, limit: int, seconds: int, cost: int = 1) -> "Command[bool]":
        """A guard: a bucket of `limit` tokens, refilled over `seconds`, had `cost` to give."""
        bucket = f"{spell_key(key)} {integer('limit', limit, 1, VALUE_MAX)} {lifetime(seconds)}"
        return Command(f"rate {bucket} {integer('cost', cost, 0, VALUE_MAX)}", holds)

    @staticmethod
    def expire(key: Key, seconds: int) -> "Command[int | None]":
        """Sets a deadline unless there is one. Gives the seconds left, or None for no key."""
        return Command(f"expire {spell_key(key)} {lifetime(seconds)}", _optional_int)

    @staticmethod
    def ttl(key: Key) -> "Command[int | None]":
        """The seconds left, or None if the key has no deadline."""
        return Command(f"ttl {spell_key(key)}", _optional_int)

    @staticmethod
    def keep(key: Key) -> "Command[bool]":
        """Removes a deadline. False if there was none."""
        return Command(f"keep {spell_key(key)}", _flag)

    @staticmethod
    def flush() -> "Command[int]":
        """Writes the data file, and gives the number of counters."""
        return Command("flush", int)

    @staticmethod
    def stats() -> "Command[dict[str, int]]":
        """The daemon's figures by name."""
        return Command("stats", _pairs(str, int))
