"""Where Lua 5.4 differs from the Lua 5.1 of Redis, scripts get what Redis gives them."""

import random

import pytest

from redis_port.resp import Error

EXPRESSIONS = [
    "tonumber('inf') == math.huge", "tonumber('-Infinity ') == -math.huge", "tonumber('infx')",
    "tonumber('nan') ~= tonumber('nan')", "tonumber('')", "tonumber(' ')", "tonumber('1e')",
    "tonumber('inf', 10) > 1", "tonumber('inf', 36)", "tonumber(nil)", "tonumber({})",
    "tonumber('0x10')", "tonumber('7', nil)", "tonumber()",
    "table.maxn({1, 2, [9] = 1, x = 1})", "table.maxn({})", "table.maxn({[2.5] = 1}) * 2",
    "table.foreach({a = 5}, function(k, v) return k .. v end)",
    "table.foreachi({4, 5, 6}, function(i, v) if v > 4 then return i end end)",
    "math.ldexp(3, 4)", "math.atan2(1, -1) * 1000", "string.gfind('ab', '.')()",
    "bit.tohex(255)", "bit.tohex(-1, -4)", "bit.tohex(0x1234, 2)", "bit.tohex(1, 0)",
    "bit.rol(0x12345678, 12)", "bit.ror(-2, 1)", "bit.rol(5, 32)", "bit.bswap(0x12345688)",
    "{big_number = '123456789012345678901234567890'}", "{big_number = 5}",
    "{verbatim_string = {format = 'txt', string = 'a\\r\\nb'}}", "{verbatim_string = {}, 1}",
    "{verbatim_string = {format = 'markdown', string = ''}}",
    "{verbatim_string = {format = 'a', string = 'b'}}", "string.gsub(6 / 2, 3, 8 / 2)",
    "('a'):gsub('a', true)", "('a'):gsub('a', {a = {}})", "string.gmatch(nil, 'a')",
    "('a\\0b'):find('%z')",
]

PATTERN_PARTS = ["[^:]*", "%w*", "(%a*)", "(%d?)", ":", "a", ".-", "()", "%s*", "^", "$", "(b+)",
                 "%f[%w]", "x?"]
WITH_PATTERN = """
    local text, pattern, found = ARGV[1], ARGV[2], {}
    for first, second in text:gmatch(pattern) do found[#found + 1] = {first, second} end
    return {found, {text:gsub(pattern, '<%0%1%%%->')}, {text:gsub(pattern, '', 2)},
            {text:gsub(pattern, {a = 'A', [''] = 7})},
            {text:gsub(pattern, function(one, other) return other or one == 'b' and 1 end)}}"""


def kind_of(reply):
    return Error(reply.text.split()[0]) if isinstance(reply, Error) else reply


@pytest.fixture
def compare(start_daemon, connect, redis_port):
    """compare(commands) gives their replies, which must be those of Redis."""
    servers = connect(start_daemon("--script-time", 10_000).redis_port), connect(redis_port)

    def run(commands):
        ours, theirs = ([*map(kind_of, server.pipeline(commands))] for server in servers)
        for command, own, other in zip(commands, ours, theirs):
            assert own == other or command[0] == "HELLO", command
        return ours

    return run


@pytest.mark.parametrize("protocol", [2, 3])
def test_expressions(compare, protocol):
    compare([["HELLO", protocol], *(["EVAL", f"return {{{text}}}", 0] for text in EXPRESSIONS)])


def test_an_empty_match_counts_after_another_match(compare):
    rng = random.Random(1)
    cases = [("a:b:c", "([^:]*)")] + [
        ("".join(rng.choices("ab:1 ^", k=rng.randint(0, 6))),
         "".join(rng.choices(PATTERN_PARTS, k=rng.randint(0, 3)))) for _ in range(1000)]
    replies = compare([["EVAL", WITH_PATTERN, 0, *case] for case in cases])
    assert replies[0][0] == [["a"], [""], ["b"], [""], ["c"], [""]]
    assert not any(isinstance(reply, Error) for reply in replies)


@pytest.mark.parametrize("line, writes", [
    ("#!lua flags=no-writes", False), ("#!lua flags=allow-stale,no-writes\r", False),
    ("#!lua  flags=no-cluster flags=no-writes", False), ("#!lua flags=allow-oom", True),
    ("#!lua", True), ("#!lua\n-- flags=no-writes", True), ("-- flags=no-writes", True)])
def test_a_script_that_declares_no_writes_cannot_write(compare, line, writes):
    replies = compare([[name, f"{line}\nreturn redis.call('{command}', 'a')", 0]
                       for name in ["EVAL", "EVAL_RO"] for command in ["incr", "get"]])
    assert replies[:2] == ([1, "1"] if writes else [Error("ERR"), None])


def test_a_flag_that_is_unknown_is_tolerated(resp):
    assert resp.ask(["EVAL", "#!lua flags=no-writes-soon\nreturn redis.call('incr', 'a')", 0]) == 1


@pytest.mark.parametrize("number, word", [
    ("0.1", "0.1"), ("0.1 + 0.2", "0.30000000000000004"), ("-1e-7", "-0.0000001"),
    ("1000 + 1.8", "1001.8"), ("1 / 600", "0.001666666666666667"), ("-1e-30", "0"),
    ("1e100", "1e+100"), ("-1 / 0", "-inf")])
def test_a_number_reaches_a_command_in_its_shortest_form(resp, number, word):
    assert resp.ask(["EVAL", f"return redis.call('echo', {number})", 0]) == word
