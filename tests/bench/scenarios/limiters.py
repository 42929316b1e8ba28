"""Rate limiters: memcounter's own guards and its Lua, beside the same in Valkey's Lua."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness import load
from harness.load import Load
from harness.measure import loaded, race
from harness.settings import Settings
from harness.table import Table, at_least, times
from servers.memcounter import Memcounter
from servers.valkey import Valkey

LIMIT, SECONDS = 10_000, 360_000  # no key reaches the limit, and no bucket fills up in a run
SLOTS = 10  # of the sliding window

# One key holds the time at which the bucket is full again, which is Valkey's cheapest way.
BUCKET = """
local time = redis.call('TIME')
local now, span = time[1] * 1000 + math.floor(time[2] / 1000), ARGV[2] * 1000
local full = math.max(tonumber(redis.call('GET', KEYS[1])) or 0, now) + span / ARGV[1]
if full - now > span then return redis.error_reply('limited') end
redis.call('SET', KEYS[1], full, 'PX', full - now)
return math.floor((span - (full - now)) * ARGV[1] / span)"""
SLIDING = f"""
local slots, sum = {{}}, 0
for slot = 1, {SLOTS} do slots[slot] = KEYS[1] .. ':' .. slot end
for _, count in ipairs(redis.call('MGET', unpack(slots))) do sum = sum + (tonumber(count) or 0) end
if sum >= tonumber(ARGV[1]) then return redis.error_reply('limited') end
local slot = slots[tonumber(ARGV[3])]
redis.call('INCR', slot)
redis.call('EXPIRE', slot, ARGV[2], 'NX')
return sum"""
FIXED = """
local count = redis.call('INCR', KEYS[1])
if count == 1 then redis.call('EXPIRE', KEYS[1], ARGV[2]) end
if count > tonumber(ARGV[1]) then return redis.error_reply('limited') end
return count"""


@dataclass(frozen=True)
class Limiter:
    name: str
    script: str
    native: str | None  # without it, memcounter runs the script too
    target: int  # times Valkey


LIMITERS = (
    Limiter("token bucket, by `rate`", BUCKET, f"rate %k {LIMIT} {SECONDS}", 8),
    Limiter(f"sliding window of {SLOTS} slots, by `below`", SLIDING,
            f"below %k-1..{SLOTS} {LIMIT};inc %k-%v;expire %k-%v {SECONDS}", 8),
    Limiter("fixed window, by `EVALSHA`", FIXED, None, 2),
)


def run(settings: Settings) -> Iterator[Table]:
    keys = settings.keys("limiter", 100_000)
    table = Table(f"Server CPU nanoseconds for a limiter's decision ({keys})",
                  ["Limiter", "memcounter", "Valkey, Lua", "Times Valkey", "Target"])
    for limiter in LIMITERS:
        with Memcounter(settings, redis=True) as ours, Valkey(settings) as valkey:
            digest = valkey.ask("SCRIPT", "LOAD", limiter.script)
            script = f"EVALSHA {digest} 1 %k {LIMIT} {SECONDS} %v"
            if not limiter.native:
                ours.call("SCRIPT", "LOAD", limiter.script)
            turns = ((ours.endpoint, limiter.native) if limiter.native else (ours.redis, script),
                     (valkey.endpoint, script))
            for endpoint, command in turns:
                load.run(endpoint, Load(keys, command, values=(1, SLOTS),
                                        operations=5 * keys.counters))
            own, peer = (cost.nanoseconds for cost in race(
                [loaded(endpoint, Load(keys, command, values=(1, SLOTS), seconds=settings.seconds))
                 for endpoint, command in turns]))
        table.add(limiter.name, own, peer, times(own, peer), at_least(peer / own, limiter.target))
    yield table
