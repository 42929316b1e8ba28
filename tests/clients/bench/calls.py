"""usage: calls.py memcounter|valkey inc|charge PORT IN-FLIGHT SECONDS

Warms up, and then calls for that long. Prints the timed calls, their seconds and all calls.
With one call in flight it uses the blocking client, and otherwise asyncio.
"""

import asyncio
import itertools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

import redis
import redis.asyncio
from redis.utils import HIREDIS_AVAILABLE

from memcounter import AsyncClient, Client

PATHS = [f"/blog/post-{n}" for n in range(1000)]
WALLETS = 100
RUN = os.urandom(4).hex()
numbers = itertools.count()


def make_call(library: str, job: str, port: int, in_flight: int) -> Callable[[int], Any]:
    if library == "memcounter":
        client = (Client if in_flight == 1 else AsyncClient)(f"tcp://127.0.0.1:{port}", timeout=60)
        if job == "inc":
            return lambda n: client.inc(["views", 20261024, PATHS[n % 1000]])
        return lambda n: client.charge(["wallet", n % WALLETS], "0.25", ["event", f"{RUN}-{n}"])
    assert HIREDIS_AVAILABLE
    kind: Any = redis.Redis if in_flight == 1 else redis.asyncio.Redis
    peer = kind(host="127.0.0.1", port=port)
    if job == "inc":
        return lambda n: peer.incr(f"views:20261024:{PATHS[n % 1000]}")
    charge = peer.register_script(Path(__file__).with_name("charge.lua").read_text())
    return lambda n: charge([f"wallet:{n % WALLETS}", f"event:{RUN}-{n}"], ["0.25", 86400])


async def drive(call: Callable[[int], Any], in_flight: int, seconds: float) -> tuple[int, float]:
    async def work() -> int:
        calls = 0
        while calls == 0 or perf_counter() < began + seconds:
            result = call(next(numbers))
            if in_flight > 1:
                await result
            calls += 1
        return calls

    began = perf_counter()
    return sum(await asyncio.gather(*(work() for _ in range(in_flight)))), perf_counter() - began


async def main(library: str, job: str, port: str, in_flight: str, seconds: str) -> None:
    call = make_call(library, job, int(port), int(in_flight))
    await drive(call, int(in_flight), float(seconds) / 2)
    print(*await drive(call, int(in_flight), float(seconds)), next(numbers))


asyncio.run(main(*sys.argv[1:]))
