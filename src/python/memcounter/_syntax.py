"""Checks and spells all that a caller can put into a request, and reads the fields of a reply."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Context, Decimal, Inexact
from typing import TypeAlias
from uuid import UUID

LEVELS_MAX = 16
NUMBER_MAX = 2**64 - 1
NAME_MAX = 1024
VALUE_MAX = 2**63 - 1
PLACES = 18
UNIT: int = 10**PLACES
FLOAT_DIGITS = 15  # a float keeps any number of up to this many digits

KeyLevel: TypeAlias = int | str | bytes | UUID
Key: TypeAlias = KeyLevel | Sequence[KeyLevel]
Amount: TypeAlias = int | Decimal | str | float
Value: TypeAlias = int | Decimal
ReadLevel: TypeAlias = int | str | bytes  # bytes only for a name that is not UTF-8

_EXACT = Context(prec=40, traps=[Inexact])  # the caller's own context might round

# Requests escape what replies do, so that a key has one spelling. Surrogates stand for stray bytes.
_SPECIAL = r'"\\;,=\x00-\x1f\x7f\ud800-\udfff'
_TO_ESCAPE = re.compile(f"[{_SPECIAL}]")
_ESCAPE = re.compile(r"\\x(..)")
_needs_only_quotes = re.compile(rf"(?![0-9]+\Z)[^{_SPECIAL}]{{0,{NAME_MAX // 4}}}").fullmatch
_is_number = re.compile(rb"0|[1-9][0-9]{0,19}").fullmatch
_is_amount = re.compile(r"-?[0-9]+(\.[0-9]+)?").fullmatch
_levels_in = re.compile(r'"[^"]*"|[0-9]+').findall


@dataclass(frozen=True)
class Level:
    """A level of a pattern that matches many levels. Text never does."""

    _text: str

    @staticmethod
    def any() -> "Level":
        """Any number or name."""
        return Level("*")

    @staticmethod
    def range(low: int, high: int) -> "Level":
        """The numbers from `low` to `high` inclusive."""
        low = integer("low", low, 0, NUMBER_MAX)
        return Level(f"{low}..{integer('high', high, low, NUMBER_MAX)}")

    @staticmethod
    def between(first: str | bytes, last: str | bytes) -> "Level":
        """The names from `first` to `last` inclusive, by their bytes."""
        if _bytes(first) > _bytes(last):
            raise ValueError(f"{last!r:.80} comes before {first!r:.80}")
        return Level(f"{_name(_bytes(first))}..{_name(_bytes(last))}")

    @staticmethod
    def prefix(start: str | bytes) -> "Level":
        """The names that start so."""
        return Level(_name(_bytes(start)) + "*")


Pattern: TypeAlias = KeyLevel | Level | Sequence[KeyLevel | Level]


def spell_key(key: Pattern, *, is_pattern: bool = False) -> str:
    levels = _levels(key)
    spelled = []
    for level in levels:
        if type(level) is int and 0 <= level <= NUMBER_MAX:
            spelled.append(str(level))
        elif type(level) is str and _needs_only_quotes(level):
            spelled.append(f'"{level}"')
        elif is_pattern and isinstance(level, Level):
            spelled.append(level._text)
        else:
            spelled.append(spell_level(level))
    return "-".join(spelled)


def spell_pattern(pattern: Pattern) -> str:
    return spell_key(pattern, is_pattern=True)


def spell_level(level: object) -> str:
    data = _bytes(level)
    return data.decode() if _is_number(data) and int(data) <= NUMBER_MAX else _name(data)


def spell_route(key: Key) -> bytes:
    """What a proxy hashes. It takes neither an empty key nor a very long one."""
    return b"-".join(map(_bytes, _levels(key)))[:NAME_MAX] or b'""'


def _levels(key: Pattern) -> Sequence[object]:
    if not isinstance(key, (list, tuple)):
        is_one = isinstance(key, (str, bytes, bytearray, memoryview))
        key = [key] if is_one or not isinstance(key, Sequence) else key  # type: ignore[list-item]
    if not 0 < len(key) <= LEVELS_MAX:
        raise ValueError(f"a key has 1 to {LEVELS_MAX} levels, not {len(key)}")
    return key


def _bytes(level: object) -> bytes:
    if isinstance(level, str):
        return level.encode()
    if isinstance(level, bytes):
        return level
    if isinstance(level, UUID):
        return str(level).encode()
    if isinstance(level, Level):
        raise TypeError("a Level can stand only in a pattern, and this is a key")
    if isinstance(level, bool) or not hasattr(level, "__index__"):
        raise TypeError(f"a level is an int, str, bytes or UUID, not {type(level).__name__}")
    return b"%d" % operator.index(level)


def _name(data: bytes) -> str:
    if len(data) > NAME_MAX:
        raise ValueError(f"{data[:40]!r}... has {len(data)} bytes, and a name at most {NAME_MAX}")
    text = data.decode(errors="surrogateescape")
    return '"' + _TO_ESCAPE.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", text) + '"'


def integer(what: str, number: int, least: int, most: int) -> int:
    if isinstance(number, bool) or not hasattr(number, "__index__"):
        raise TypeError(f"{what} must be an int, not {type(number).__name__}")
    if not least <= number <= most:
        raise ValueError(f"{what} must be from {least} to {most}, not {number}")
    return operator.index(number)


def to_units(amount: Amount) -> int:
    """An amount in units of its last possible place."""
    if isinstance(amount, float):
        amount = _from_float(amount)
    elif isinstance(amount, str):
        if not _is_amount(amount):
            raise ValueError(f"{amount!r:.80} is not an amount, such as '-12.5'")
        amount = Decimal(amount)
    elif not isinstance(amount, Decimal):
        return integer("an amount", amount, -VALUE_MAX - 1, VALUE_MAX) * UNIT
    if not amount.is_finite() or not -VALUE_MAX - 1 <= amount <= VALUE_MAX:
        raise ValueError(f"{amount!s:.80} does not fit a counter")
    try:
        return int(_EXACT.to_integral_exact(_EXACT.scaleb(amount, PLACES)))
    except Inexact:
        raise ValueError(f"{amount!s:.80} has over {PLACES} places: round it first") from None


def _from_float(number: float) -> Decimal:
    text = float.__repr__(number)
    if len(text.partition("e")[0].replace(".", "").strip("-0")) > FLOAT_DIGITS:
        raise ValueError(
            f"the float {text} has over {FLOAT_DIGITS} digits, so it is probably inexact:"
            " round it, or calculate with Decimal"
        )
    return Decimal(text)


def spell_units(units: int) -> str:
    whole, fraction = divmod(abs(units), UNIT)
    text = f"{whole}.{fraction:0{PLACES}}".rstrip("0") if fraction else str(whole)
    return "-" + text if units < 0 else text


def spell_amount(amount: Amount) -> str:
    if type(amount) is int and -VALUE_MAX <= amount <= VALUE_MAX:
        return str(amount)
    return spell_units(to_units(amount))


def spell_whole(amount: Amount) -> str:
    if "." in (text := spell_amount(amount)):
        raise ValueError(f"set, inc and dec take whole numbers: for {text}, use put or add")
    return text


# A reply's text has one character for each byte. A reader raises ValueError for an unfit field.


def read_value(field: str) -> Value:
    return read_decimal(field) if "." in field else int(field)


def read_decimal(field: str) -> Decimal:
    if not _is_amount(field):
        raise ValueError(field)
    return Decimal(field)


def read_level(spelled: str) -> ReadLevel:
    if not spelled.startswith('"'):
        return int(spelled)
    if spelled.isascii() and "\\" not in spelled:
        return spelled[1:-1]
    data = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), spelled[1:-1]).encode("latin-1")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data


def read_key(spelled: str) -> tuple[ReadLevel, ...]:
    return tuple(map(read_level, _levels_in(spelled)))
