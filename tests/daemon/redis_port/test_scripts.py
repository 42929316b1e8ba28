"""Lua: what a real Redis can vouch for, the sandbox, the limits, and what a script leaves."""

import hashlib
import os
import random
import signal
import time

import pytest

from redis_port.resp import OK, PONG, Error, encode
from support import build
from support.wait import in_parallel

FOREVER = "while true do end"

AS_IN_REDIS = [
    "", "return 1", "return -3.99", "return 1e100", "return 'a\\0b'", "return true", "return false",
    "return {1, 'two', {3, {}}, false, true, nil, 7}", "return {ok = 'FINE'}", "return print",
    "return {err = 'MINE went wrong'}", "return redis.error_reply('MINE went wrong')",
    "return redis.error_reply('alone')", "return redis.status_reply('a\\r\\n+b')",
    "return {1, redis.error_reply('ERR in the middle')}", "return {double = 3.5}",
    "return {map = {a = 1}}", "return {set = {a = true}}", "return {KEYS, ARGV, #KEYS}",
    "return redis.sha1hex('')", "return redis.call('set', KEYS[1], 10 / 2)",
    "return redis.call('incrby', KEYS[1], 2 ^ 40)", "return redis.call('incrby', KEYS[1], 1.5)",
    "return {redis.call('get', 'none') == false, redis.call('ping').ok}",
    "return {math.max('9', '10'), math.min(ARGV[1], 30, '-2'), math.max(1), math.abs('-3')}",
    "return {tonumber(5, 10), tonumber('2.5', 10) * 2, tonumber('ff', 16), tonumber(false, 10)}",
    "return math.max(1, 'x')", "redis.set_repl(redis.REPL_ALL) return redis.acl_check_cmd('ping')",
    "return redis.pcall('incrby', KEYS[1], 'x').err:sub(1, 9)", "return redis.call('nope')",
    "return type(select(2, pcall(redis.call, 'get')))", "return redis.call()",
    "return redis.call('get', {})",
    "return redis.call('multi')", "return redis.call('eval', 'return 1', 0)",
    "redis.setresp(3) redis.call('hset', 'h', 'a', 1) return redis.call('hgetall', 'h')",
    "redis.setresp(3) return {redis.call('get', 'none') == nil, false}",
    "redis.call('select', 2) return redis.call('incr', 'elsewhere')",
    "return redis.call('exists', 'elsewhere')", "return #redis.call('time')",
    "redis.log(redis.LOG_DEBUG, 'a', 1) return redis.replicate_commands()",
    "return {tostring(6 / 2), tostring(7 / 2), tostring(nil), tostring(2 ^ 31)}",
    "return {'w:' .. 6 / 2, 6 / 2 .. ':' .. 0.5 .. 1, ARGV[1] / 1 .. ''}",
    "local function f(...) return select('#', ...) .. '..\\'..' .. [=[..]]]=] .. \"..\" end "
    "-- '..\nreturn f(1, 2) --[[ .. \n' ]] .. .5",
    "return string.format('%d %s %5.1f %% %x', 7 / 2, 6 / 2, 3, 255)", "return ('%d'):format('4')",
    "return table.concat({6 / 2, 'x', 1.5}, ',')", "return {unpack({1, 2, 3}, 2)}",
    "return {table.getn({1, 2}), math.pow(2, 10), math.fmod(7, 4), math.floor('3.7'), 7 % -3}",
    "return {bit.band(255, 15, 7), bit.bor(1, 2), bit.bxor(3, 1), bit.bnot(0), bit.tobit(2 ^ 32), "
    "bit.lshift(1, 31), bit.rshift(-1, 28), bit.arshift(-16, 2)}",
    "local n = 0 for i = 1, ARGV[1] do n = n + i end return n", "#!lua\nreturn 1",
    "return {'a' .. 1 + 2 .. 'b' == 'a3b', -2 .. #'ab', '1' .. '2', 1 .. 2, (pcall(function() "
    "return 'a' .. nil end))}",
    "local C = {} C.__index = C local o = setmetatable({}, C) function C:f() return 7 end "
    "return {o:f(), getmetatable(o) == C, getmetatable(setmetatable(o, nil)) == nil}",
    "error('mine')", "error({err = 'MINE went wrong'})", "return nil + 1", "return +", "x = 1",
    "return undefined", "redis.call('incr', 'kept') error('late')",
    "return redis.call('get', 'kept')",
]


def first_word(reply):
    if isinstance(reply, Error):
        return Error(reply.text.split()[0])
    return [first_word(part) for part in reply] if isinstance(reply, list) else reply


@pytest.fixture
def hurried(start_daemon):
    return start_daemon("--script-time", 4)


@pytest.fixture
def daemon(start_daemon):
    return start_daemon("--script-time", 10_000)


def lua(resp, script, *keys):
    return resp.ask(["EVAL", script, len(keys), *keys])


@pytest.mark.parametrize("protocol", [2, 3])
def test_scripts_get_the_replies_of_redis(resp, connect, redis_port, protocol):
    redis = connect(redis_port)
    for server in resp, redis:
        server.ask(["HELLO", protocol])
    for script in AS_IN_REDIS:
        ours, theirs = (first_word(server.ask(["EVAL", script, 1, "key", 4, ""]))
                        for server in (resp, redis))
        assert ours == theirs, script


JSON_PARTS = ["[", "[", "]", "]", "{", "}", ",", ":", '{"k":', " ", "\n", "null", "true", "false",
              "1", "-2.5e3", "0.1", "1798761600123", "[1,null,[]]", "{}", '"a/\xe9\x7f"', '"', "x",
              r'"\"\\\n\u0001\u00e9\ud83d\ude00"', r'"\ud83d"', r'"\q"']


def test_json_is_read_and_written_as_in_redis(resp, connect, redis_port):
    rng = random.Random(1)
    again = "return cjson.encode(cjson.decode(ARGV[1]))"
    texts = ["".join(rng.choices(JSON_PARTS, k=rng.randint(0, 4))) for _ in range(500)]
    commands = [["EVAL", again, 0, form % text]
                for text in texts + JSON_PARTS for form in ["%s", "[%s]", '{"k":%s}']]
    commands += [["EVAL", f"return {value}", 0] for value in [
        "cjson.decode('[null, 2]')", "cjson.decode('null') == cjson.null", "cjson.decode(7)",
        "cjson.decode(false)", "cjson.decode(('['):rep(1001) .. (']'):rep(1001))",
        *(f"cjson.encode({value})" for value in [
            "6 / 2", "1 / 3", "0 / 0", "nil", "type", "{[3] = 1}", "{[99] = 1}", "{[0.5] = 1}",
            "{[true] = 1}"])]]
    ours, theirs = (first_word(server.pipeline(commands)) for server in (resp, connect(redis_port)))
    for command, own, other in zip(commands, ours, theirs):
        assert own == other, command
    assert sum(isinstance(reply, str) for reply in ours) > 100


def test_the_cache_behaves_as_in_redis(resp, connect, redis_port):
    digest = hashlib.sha1(b"return 7").hexdigest()
    commands = [["EVALSHA", digest, 0], ["SCRIPT", "EXISTS", digest, "x"], "SCRIPT LOAD 'return 7'",
                ["EVALSHA", digest.upper(), 0], ["script", "exists", digest], "SCRIPT FLUSH",
                ["EVALSHA", digest, 0], "EVAL 'return 7' 0", ["EVALSHA", digest, 0], "SCRIPT KILL",
                "SCRIPT LOAD 'return +'", "SCRIPT FLUSH ASYNC", "SCRIPT FLUSH x", "SCRIPT LOAD",
                "EVAL 'return 7' -1", "EVAL 'return 7' 1", "EVAL 'return 7' x", "EVALSHA short 0",
                "EVAL_RO \"return redis.call('incr', 'a')\" 0",
                "EVAL_RO \"return redis.call('get', 'a')\" 0"]
    assert first_word(resp.pipeline(commands)) == first_word(connect(redis_port).pipeline(commands))


def test_integers_have_all_64_bits(resp):
    assert lua(resp, "return redis.call('incrby', 'a', 9223372036854775806) + 1") == 2**63 - 1


@pytest.mark.parametrize("name", [
    "io", "os", "package", "require", "dofile", "loadfile", "load", "loadstring", "debug", "print",
    "collectgarbage", "coroutine", "bridge", "warn", "utf8"])
def test_a_script_reaches_nothing_outside(resp, name):
    assert f"nonexistent global variable '{name}'" in lua(resp, f"return {name}").text


def test_there_is_no_bytecode(resp):
    assert lua(resp, "return {string.dump == nil, ('').dump == nil}") == [1, 1]
    assert "Error compiling script" in lua(resp, "\x1bLuaT\0").text


@pytest.mark.parametrize("attempt", [
    "planted = 1", "_G.planted = 1", "rawset(_G, 'planted', 1)", "redis.call = nil",
    "string.upper = nil", "rawset(string, 'upper', false)", "getmetatable('').__index = {}",
    "setmetatable(_G, nil)", "getmetatable(_G).__index.planted = 1", "table.insert(math, 1)",
    "rawset(__joint, 'planted', 1)", "cjson.decode = nil", "setmetatable(cjson.null, {})",
    "setmetatable({}, {__gc = function() redis.call('incr', 'planted') end})"])
def test_a_script_cannot_change_the_world_of_another(resp, attempt):
    assert isinstance(lua(resp, attempt), Error)
    assert lua(resp, "return {rawget(_G, 'planted') == nil, ('a'):upper(), string.upper('b'), "
                     "math[1] == nil, redis.call('dbsize')}") == [1, "A", "B", 1, 0]


def test_joining_is_safe_while_the_stack_of_lua_moves(resp):
    deep = """local function f(n) return n == 0 and '' or 'a' .. 0 .. f(n - 1) .. 'b' .. 'c' end
        local t = {} for i = 1, 300 do t[i] = ('x'):rep(9999) .. #f(i * 7 % 500) end return #f(9)"""
    assert [lua(resp, deep) for _ in range(5)] == [36] * 5
    for event in "__concat", "__close", "__gc":
        assert "cannot use" in lua(resp, f"setmetatable({{}}, {{{event} = type}})").text
    late = "local m = {} local t = setmetatable({}, m) m.__concat = type return t .. 'a'"
    assert "attempt to concatenate" in lua(resp, late).text


def test_nothing_outlasts_a_run(resp):
    for _ in range(2):
        assert lua(resp, "local n = #KEYS; KEYS[2] = 1; _ENV = {}; return n", "a") == 1
    seeded = "math.randomseed(1) return math.random(1, 2^40)"
    draws = [(lua(resp, seeded), lua(resp, "return math.random(1, 2^40)")) for _ in range(2)]
    assert draws[0][0] == draws[1][0] and draws[0][1] != draws[1][1]


@pytest.mark.parametrize("script", [
    FOREVER, f"while true do pcall(function() {FOREVER} end) end",
    f"xpcall(error, function() {FOREVER} end)",
    "return ('a'):rep(200):find(('a*'):rep(50) .. 'b')", "return (''):rep(2^62)",
    "table.insert(setmetatable({}, {__len = function() return 2^62 end}), 1, 1)",
    "while true do redis.pcall('get', 'a') end"])
def test_nothing_gets_round_the_time_limit(hurried, connect, script):
    resp = connect(hurried.redis_port)
    digest = resp.ask("SCRIPT LOAD 'return 7'")
    assert lua(resp, script).text.startswith("ERR the script ran past its time limit")
    assert resp.ask(["EVALSHA", digest, 0]) == 7
    hurried.wait_for_log("time limit")


def test_time_without_the_cpu_does_not_count(start_daemon, connect):
    daemon = start_daemon("--script-time", 10)
    resp = connect(daemon.redis_port)
    script = "for i = 1, 50000 do end return redis.call('incr', 'a')"
    resp.send(encode(["EVAL", script, 0]) * 100)
    for _ in range(200):
        os.kill(daemon.pid, signal.SIGSTOP)
        time.sleep(0.002)
        os.kill(daemon.pid, signal.SIGCONT)
    assert [resp.read() for _ in range(100)] == list(range(1, 101))


def test_a_weak_table_keeps_its_pairs(resp):
    script = """local weak = setmetatable({}, {__mode = 'v'})
        for i = 1, 20000 do weak[i] = {double = i + 0.5} end return {map = weak}"""
    assert len(lua(resp, script)) == 40000


def test_a_command_of_a_script_may_have_many_keys(resp):
    script = ["EVAL", "return redis.call('exists', unpack(ARGV))", 0, *["a:b", "c"] * 40_000]
    assert resp.pipeline(["INCR a:b", script, "INCR c"]) == [1, 40_000, 1]
    assert resp.transaction(["INCR a:b", script, "INCR c"]) == [2, 80_000, 2]


@pytest.mark.parametrize("script", [
    "return #('x'):rep(2^30)", "pcall(string.rep, 'x', 2^30) return 1",
    "local t = {} while true do t[#t + 1] = ('x'):rep(100000) end",
    "local s = ('x'):rep(2^20) local t = {} for i = 1, 100 do t[i] = s end return t",
    "local t = {('x'):rep(9999)} for i = 1, 99 do t = {t, t} end return t",
    "local t = {('x'):rep(9999)} for i = 1, 99 do t = {t, t} end return cjson.encode(t)"])
def test_memory_is_limited(resp, script):
    assert lua(resp, script).text.startswith("ERR the script ran past its memory limit")
    assert lua(resp, "return #('x'):rep(2^20)") == 2**20


def test_endless_recursion_is_an_error(resp):
    for script in ["local function f() return 1 + f() end return f()", "return " + "(" * 1000,
                   "local function f() return ('a'):gsub('a', f) end return f()"]:
        assert lua(resp, script).text.startswith("ERR ")
    assert resp.ask("PING") == PONG


def test_a_script_has_at_most_65536_bytes(resp):
    assert lua(resp, "return 1".ljust(65536)) == 1
    assert "at most 65536 bytes" in lua(resp, "return 1".ljust(65537)).text


@pytest.mark.parametrize("size, fitting", [(20, 1000), (65536, 64)])
def test_the_cache_forgets_the_least_recently_used(resp, size, fitting):
    def load(number):
        return resp.ask(["SCRIPT", "LOAD", f"return {number}".ljust(size)])

    first, second, third, *_ = map(load, range(fitting))
    assert resp.ask(["EVALSHA", first, 0]) == 0
    load(fitting)
    assert resp.pipeline([["EVALSHA", first, 0], ["EVALSHA", third, 0]]) == [0, 2]
    assert resp.ask(["EVALSHA", second, 0]).text.startswith("NOSCRIPT")


EVERY_KIND_OF_WRITE = """
    redis.call('incr', 'counter') redis.call('incr', 'new:name') redis.call('persist', 'timed')
    redis.call('expire', 'counter', 5) redis.call('del', 'hash', 'only:child', '7-7')
    redis.call('set', 'other', 1) redis.call('hset', 'hash', 'c', 3) redis.call('pfadd', 'u', 'b')
    redis.call('pfmerge', 'v', 'u') redis.call('hdel', 'third', 'a') redis.call('select', 3)
    redis.call('incr', 'counter')"""


@pytest.mark.parametrize("ending", [FOREVER, "return ('x'):rep(2^30)"])
def test_a_script_that_is_stopped_leaves_nothing(start_daemon, clock, connect, ending):
    daemon = start_daemon("--script-time", 200, binary=build.RIGGED, env=clock.env)
    resp = connect(daemon.redis_port)
    resp.pipeline(["SET counter 5", "SETEX timed 900 1", "HSET hash a 1 b 2", "EXPIRE hash 800",
                   "INCR only:child", "INCR 7-7", "HSET other a 1", "PFADD u a", "HSET third a 1",
                   "EXPIRE third 600"])
    everything = ('expire "only" 700;ttl "counter"-":";ttl "timed"-":";ttl "hash"-":";'
                  'ttl "third"-":";ttl "only";group * 1;count *')
    before = daemon.ask(everything)
    everything = everything.replace('expire "only" 700', 'ttl "only"')
    assert "nothing was applied" in lua(resp, f"{EVERY_KIND_OF_WRITE} {ending}").text
    assert daemon.ask(everything) == before
    assert daemon.kill_and_restart().ask(everything) == before


def test_a_stopped_script_takes_its_transaction_back(hurried, connect):
    resp = connect(hurried.redis_port)
    reply = resp.transaction(["INCR a", "SELECT 2", ["EVAL", FOREVER, 0], "INCR a"])
    assert reply.text.startswith("EXECABORT Transaction discarded because of: ERR the script ran")
    assert resp.pipeline(["INCR b", "SELECT 0", "MGET a b"]) == [1, OK, [None, "1"]]
    assert hurried.kill_and_restart().ask("count *") == "1"


def test_a_script_that_fills_the_store_leaves_nothing(start_daemon, connect):
    resp = connect(start_daemon("--max-memory", 1, "--script-time", 60_000).redis_port)
    reply = lua(resp, "for i = 1, 1e6 do redis.pcall('incr', redis.sha1hex(i)) end")
    assert reply.text.startswith("OOM ")
    assert resp.ask("DBSIZE") == 0


def test_a_script_sees_no_expired_key_even_if_it_did_not_declare_it(start_daemon, clock, connect):
    daemon = start_daemon("--script-time", 60_000, binary=build.RIGGED, env=clock.env)
    resp = connect(daemon.redis_port)
    resp.pipeline(["SETEX", f"k:{i}", 10, 5] for i in range(50_000))
    clock.advance(10)
    script = "local r = redis.call return {r('incr', 'runs'), r('incr', 'k:49999'), r('dbsize')}"
    assert lua(resp, script) == [1, 1, 2]


def test_no_client_sees_half_of_a_script(daemon, connect):
    clients = [connect(daemon.redis_port) for _ in range(3)]
    move = ("local sum = redis.call('incrby', 'a', 0) + redis.call('incrby', 'b', 0) "
            "for i = 1, 100 do redis.call('incr', 'a') end redis.call('decrby', 'b', 100) "
            "return sum")
    assert in_parallel(3, lambda n: [lua(clients[n], move) for _ in range(50)]) == [[0] * 50] * 3
    daemon.kill_and_restart()
    assert connect(daemon.redis_port).ask("MGET a b") == ["15000", "-15000"]


@pytest.mark.usefixtures("numeric_keys")
def test_a_script_that_a_crash_cut_short_is_gone_whole(start_daemon, connect):
    daemon = start_daemon("--journal", "always", "--script-time", 60_000)
    resp = connect(daemon.redis_port)
    assert resp.ask("SET 2 7") == OK
    journal, = daemon.data_dir.glob("*.journal.*")
    before = journal.read_bytes()
    assert lua(resp, "for i = 1, 30000 do redis.call('incr', ('a'):rep(200) .. i) end") is None
    daemon.kill()
    # As if the power had failed before the last bytes, and the note of their sync, were written.
    journal.write_bytes(before[:1024] + journal.read_bytes().rstrip(b"\0")[1024:-10])
    assert daemon.start().ask("list *") == "2=7"
