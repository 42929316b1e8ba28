"""The cases that all clients share."""

import json
from decimal import Decimal
from pathlib import Path

import pytest
from memcounter import Command, Level, RequestError, _compound, _syntax

CASES = json.loads((Path(__file__).parents[1] / "cases.json").read_text(encoding="utf-8"))


def cases(*sections):
    return pytest.mark.parametrize("case", [case for name in sections for case in CASES[name]])


def level(given):
    match given:
        case {"hex": digits}:
            return bytes.fromhex(digits)
        case {"repeat": [text, times]}:
            return text * times
        case dict():
            [(name, arguments)] = given.items()
            return getattr(Level, name)(*arguments)
    return given


def level_read(given):
    if isinstance(given, list):
        return tuple(map(level_read, given))
    return int(given) if given == str(_syntax.NUMBER_MAX) else level(given)


def value(text):
    return text and (Decimal(text) if "." in text else int(text))


def or_refused(spell):
    try:
        return spell()
    except (TypeError, ValueError):
        return None


def check_request(case, build, results):
    request = or_refused(build)
    assert (request and request.text) == case["request"]
    if case.get("error"):
        with pytest.raises(RequestError):
            request._result(case["reply"])
    elif request:
        assert request._result(case["reply"]) == results()


@cases("keys")
def test_keys(case):
    assert or_refused(lambda: _syntax.spell_key([*map(level, case["levels"])])) == case["text"]


@cases("patterns")
def test_patterns(case):
    assert or_refused(lambda: _syntax.spell_pattern([*map(level, case["levels"])])) == case["text"]


@cases("routes")
def test_routes(case):
    assert _syntax.spell_route([*map(level, case["levels"])]).decode() == case["text"]


@cases("amounts", "floats")
def test_amounts(case):
    assert or_refused(lambda: _syntax.spell_amount(case["given"])) == case["text"]


@cases("replies")
def test_replies(case):
    command = getattr(Command, case["command"])([1], *([] if case["command"] == "get" else [2]))
    reply = case["reply"].encode().decode("latin-1")
    if case.get("error"):
        with pytest.raises(RequestError):
            command._result(reply)
    elif "rows" in case:
        rows = [(level_read(name), value(text)) for name, text in case["rows"]]
        assert repr(list(command._result(reply).items())) == repr(rows)
    else:
        assert repr(command._result(reply)) == repr(value(case["value"]))


@cases("charges")
def test_charges(case):
    check_request(
        case,
        lambda: _compound.charge(case["key"], case["amount"], case["event"], cap=case["cap"],
                                 seconds=case["seconds"]),
        lambda: _compound.Charge(case["charged"], case["repeated"], Decimal(case["left"])))


@cases("limits")
def test_limits(case):
    check_request(
        case, lambda: _compound.limit(case["key"], case["limit"], case["seconds"], case["cost"]),
        lambda: _compound.Decision(case["allowed"], case["remaining"], case["retryAfter"]))
