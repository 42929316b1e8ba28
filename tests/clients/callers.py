"""Client, AsyncClient and Node's Client behind one face, so that a test runs with each.

An address is a client's own, or the settings of a Redis client to pass in: `port`, and perhaps
`password`, or `sentinel=True` or `proxy=True` for what listens there. Other settings of that
client stay at their defaults, which send a command again.
"""

import asyncio
import json
import ssl
import subprocess
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import redis
import redis.asyncio
from memcounter import AsyncClient, Client, RequestError
from support.wait import PATIENCE

QUIET = {"lib_name": "", "lib_version": ""}  # what twemproxy needs of redis-py 7


class Caller:
    def start(self, *calls, shard=None):
        """Makes calls of (method, argument...) at the same time, and gives a Future for each."""
        raise NotImplementedError

    def __call__(self, *call, shard=None):
        return self.start(call, shard=shard)[0].result(PATIENCE)


def _python_client(kind, library, address, timeout=PATIENCE, ca=None, **options):
    if isinstance(address, dict):
        if address.get("sentinel"):
            address = library.Sentinel([("127.0.0.1", address["port"])]).master_for("counters")
        else:
            quiet = QUIET if address.get("proxy") and redis.VERSION >= (7,) else {}
            address = library.Redis(host="127.0.0.1", port=address["port"], decode_responses=True,
                                    password=address.get("password"), **quiet)
    return kind(address, timeout=timeout, tls=ca and ssl.create_default_context(cafile=ca),
                **options)


class Threads(Caller):
    def __init__(self, address, **options):
        self._client = _python_client(Client, redis, address, **options)
        self._pool = ThreadPoolExecutor(32)

    def start(self, *calls, shard=None):
        client = self._client if shard is None else self._client.shard(shard)
        return [self._pool.submit(getattr(client, name), *rest) for name, *rest in calls]

    def close(self):
        self._pool.shutdown()
        self._client.close()


class Tasks(Caller):
    def __init__(self, address, **options):
        self._client = _python_client(AsyncClient, redis.asyncio, address, **options)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def start(self, *calls, shard=None):
        client = self._client if shard is None else self._client.shard(shard)

        async def in_one_pass():
            return [self._submit(getattr(client, name)(*rest)) for name, *rest in calls]

        return self._submit(in_one_pass()).result(PATIENCE)

    def _submit(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def close(self):
        self._submit(self._client.close()).result(PATIENCE)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()


class Node(Caller):
    def __init__(self, address, timeout=PATIENCE, ca=None, max_pending=100_000, **options):
        options |= {"timeout": int(timeout * 1000), "maxPending": max_pending}
        if ca:
            options["tls"] = {"ca": ca.read_text()}
        self._node = subprocess.Popen(
            ["node", Path(__file__).parent / "node/caller.js", json.dumps([address, options])],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self._futures = []
        threading.Thread(target=self._read, daemon=True).start()

    def start(self, *calls, shard=None):
        first = len(self._futures)
        self._futures += [Future() for _ in calls]
        print(json.dumps([first, calls, shard]), file=self._node.stdin, flush=True)
        return self._futures[first:]

    def _read(self):
        for number, result, error in map(json.loads, self._node.stdout):
            if error:
                self._futures[number].set_exception(RequestError(*error))
            else:
                self._futures[number].set_result(result)
        for future in self._futures:
            future.cancel()

    def close(self):
        self._node.stdin.close()
        try:
            assert self._node.wait(PATIENCE) == 0
        finally:
            self._node.kill()


CALLERS = {"threads": Threads, "asyncio": Tasks, "node": Node}
