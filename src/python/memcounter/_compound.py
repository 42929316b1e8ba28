"""Requests of several commands: a batch, a charge and a limiter's decision."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ._commands import Command, Request, holds, lifetime
from ._syntax import (
    UNIT,
    VALUE_MAX,
    Amount,
    Key,
    integer,
    read_decimal,
    read_value,
    spell_key,
    spell_units,
    to_units,
)


@dataclass(slots=True)
class Batch:
    """What a batch did. It is true if it ran to its end."""

    ran: bool
    stopped_at: int | None  # the index of the guard that failed; the commands before it stand
    results: list[Any]  # a guard's is its number; None from `stopped_at` on

    def __bool__(self) -> bool:
        return self.ran


@dataclass(slots=True)
class Charge:
    """What a charge did. It is true if the event is paid for."""

    charged: bool  # by this call or an earlier one
    repeated: bool  # by an earlier one, so this one changed nothing
    left: Decimal  # of the budget

    def __bool__(self) -> bool:
        return self.charged


@dataclass(slots=True)
class Decision:
    """A limiter's decision. It is true if the call is allowed."""

    allowed: bool
    remaining: int  # tokens
    retry_after: int  # seconds; 0 if it is allowed

    def __bool__(self) -> bool:
        return self.allowed


def batch(commands: Iterable[Command[Any]]) -> Request[Batch]:
    """Runs the commands as one atomic request. A guard that fails stops those after it."""
    commands = list(commands)
    if not all(isinstance(command, Command) for command in commands):
        raise TypeError("a batch holds commands, such as Command.inc(key)")
    if not commands:
        return Request("echo 1", lambda reply: Batch(int(reply) == 1, None, []))

    def read(reply: str) -> Batch:
        results: list[Any] = []
        for command, field in zip(commands, reply.split(";"), strict=True):
            if field == "F":
                return Batch(False, len(results), results + [None] * (len(commands) - len(results)))
            results.append(read_value(field) if command._read is holds else command._read(field))
        return Batch(True, None, results)

    return Request(";".join([command.text for command in commands]), read)


def charge(
    key: Key, amount: Amount, event: Key, *, cap: Amount | None = None, seconds: int = 86400
) -> Request[Charge]:
    """Takes the amount from the balance at `key`, if it is there. With a `cap`, `key` instead
    counts what was spent. The key `event` marks the charge for `seconds`, so a retry is safe.
    """
    counter, marker = spell_key(key), spell_key(event)
    cost, most = to_units(amount), None if cap is None else to_units(cap)
    if cost < 0 or (most is not None and most < 0):
        raise ValueError("the amount and the cap of a charge cannot be negative")
    text = spell_units(cost)
    if most is None:
        guard, change = f"atleast {counter} {text}", f"-{text}"
    else:
        bound = min(most - cost + 1, VALUE_MAX * UNIT)  # no amount is larger
        guard, change = f"below {counter} {spell_units(bound)}", text

    def read(reply: str) -> Charge:
        seen, before, enough, first, after = reply.split(";")
        paid = holds(enough) and holds(first)
        repeated = seen != "N" and holds(seen)
        value = read_decimal(after if paid else "0" if before == "N" else before)
        left = value if most is None else Decimal(spell_units(most - to_units(value)))
        return Charge(paid or repeated, repeated, left)

    # The guard comes before the marker, so that a refused charge leaves none.
    once = f"once {marker} {lifetime(seconds)}"
    return Request(f"get {marker};get {counter};{guard};{once};add {counter} {change}", read)


def limit(key: Key, limit: int, seconds: int, cost: int = 1) -> Request[Decision]:
    """Takes `cost` tokens from a bucket of `limit`, which refills evenly over `seconds`."""
    bucket, seconds = spell_key(key), lifetime(seconds)
    limit = integer("limit", limit, 1, VALUE_MAX)
    cost = integer("cost", cost, 0, limit)

    def read(reply: str) -> Decision:
        until_full, before, after = reply.split(";")
        if after != "F":
            return Decision(True, int(after), 0)
        wait = (0 if until_full == "N" else int(until_full)) - seconds * (limit - cost) // limit
        return Decision(False, int(before), max(1, wait))

    rate = f"rate {bucket} {limit} {seconds}"
    return Request(f"ttl {bucket};{rate} 0;{rate} {cost}", read)


def ping() -> Request[None]:
    """Raises unless the daemon answers."""

    def read(reply: str) -> None:
        int(reply)

    return Request("echo 1", read)
