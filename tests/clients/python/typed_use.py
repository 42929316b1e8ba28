"""mypy checks this file, and nothing runs it: it uses the types as an application would."""

from decimal import Decimal
from typing import assert_type

import redis

from memcounter import AsyncClient, Batch, Charge, Client, Command, Level


def blocking(path: str) -> None:
    with Client(redis.Redis()) as client:
        key: list[str | int] = ["views", 20261024, path]
        assert_type(client.inc(key, by=2), int | Decimal)
        assert_type(client.get(["views", 20261024, path]), int | Decimal | None)
        assert_type(client.shard(7).add("wallet", 0.25), Decimal)
        assert_type(client.uniques(["visitors", Level.any()]), int)
        assert_type(client.batch([Command.once("event"), Command.inc(key)]), Batch)
        for counter, _ in client.iterate("views"):
            client.keep(counter)

        # An ignore that is not needed is an error, so these must stay refused.
        client.inc(["views", Level.any()])  # type: ignore[list-item]
        client.inc(key, 2.5)  # type: ignore[arg-type]
        client.batch(["inc 1"])  # type: ignore[list-item]


async def awaited() -> None:
    async with AsyncClient() as client:
        assert_type(await client.charge("wallet", "0.5", "event", cap=5), Charge)
        assert_type((await client.limit("bucket", 3, 60)).retry_after, int)
        client.inc("hits")  # type: ignore[unused-coroutine]
