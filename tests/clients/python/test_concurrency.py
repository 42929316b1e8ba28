"""Threads, tasks, cancellation and fork."""

import asyncio
import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis.asyncio
from memcounter import AsyncClient, Client
from support.wait import PATIENCE, in_parallel, wait_until


@pytest.fixture
def relay(daemon, make_relay):
    return make_relay(daemon.port)


def test_threads_share_a_write(relay):
    with Client(relay.url, timeout=PATIENCE) as client, ThreadPoolExecutor(21) as pool:
        client.ping()
        relay.replying.clear()
        pool.submit(client.get, 1)
        wait_until(lambda: relay.reads[-1] == b"get 1\n", "the first call")
        results = pool.map(client.inc, [1] * 20)
        wait_until(lambda: len(client._transport._turns._unsent) == 20, "the others")
        relay.replying.set()
        assert sorted(results) == list(range(1, 21))
    assert relay.reads[-1] == b"inc 1 1\n" * 20


def test_each_thread_gets_its_own_replies(daemon):
    client = Client(daemon.url, timeout=PATIENCE)
    assert in_parallel(16, lambda n: [client.inc(n, n) for _ in range(200)]) == [
        [n * i for i in range(1, 201)] for n in range(16)]


def test_an_interrupted_call_leaves_no_reply_behind(daemon, relay):
    def interrupt():
        wait_until(lambda: daemon.ask("get 1") == "111", "the call to run")
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    client = Client(relay.url, timeout=PATIENCE)
    client.ping()
    relay.replying.clear()
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=interrupt).start()
        client.inc(1, 111)
    signal.signal(signal.SIGINT, before)
    relay.replying.set()
    assert client.inc(2, 222) == 222


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_children_of_a_fork_have_connections_of_their_own(daemon):
    client = Client(daemon.url, timeout=PATIENCE)
    waiter = AsyncClient(daemon.url, timeout=PATIENCE)

    def work(n):
        assert [client.inc([1, n], n) for _ in range(300)] == [n * i for i in range(1, 301)]
        assert asyncio.run(waiter.inc([2, n], n)) == n
        client.close()

    async def main():
        client.ping()
        await waiter.ping()
        fork = multiprocessing.get_context("fork")
        children = [fork.Process(target=work, args=(n,)) for n in (1, 2, 3)]
        for child in children:
            child.start()
        assert [client.inc(3) for _ in range(300)] == list(range(1, 301))
        for child in children:
            child.join(PATIENCE)
        assert [child.exitcode for child in children] == [0, 0, 0]
        assert await waiter.sum(2) == 6

    asyncio.run(main())


def test_tasks_share_a_write(relay):
    async def main():
        async with AsyncClient(relay.url, timeout=PATIENCE) as client:
            await client.ping()
            return await asyncio.gather(*(client.inc(1) for _ in range(200)))

    assert asyncio.run(main()) == list(range(1, 201))
    assert relay.reads[-1] == b"inc 1 1\n" * 200


@pytest.mark.parametrize("over_redis", [False, True])
def test_a_cancelled_call_is_dropped_or_its_reply_is(daemon, make_relay, over_redis):
    relay = make_relay(daemon.redis_port if over_redis else daemon.port)

    async def main():
        address = redis.asyncio.Redis(host="127.0.0.1", port=relay.port)
        async with AsyncClient(address if over_redis else relay.url, timeout=PATIENCE) as client:
            await client.ping()
            relay.replying.clear()
            unsent, sent = (asyncio.create_task(client.inc(n, n)) for n in (1, 2))
            await asyncio.sleep(0)
            unsent.cancel()
            await asyncio.to_thread(wait_until, lambda: daemon.ask("get 2") == "2", "the call")
            sent.cancel()
            relay.replying.set()
            assert await client.inc(3, 3) == 3
            assert await client.get(1) is None

    asyncio.run(main())


def test_close_waits_for_the_calls_that_were_made(daemon):
    async def main():
        client = AsyncClient(daemon.url, timeout=PATIENCE)
        tasks = [asyncio.create_task(client.inc(1)) for _ in range(3)]
        await asyncio.sleep(0)
        await client.close()
        assert [task.result() for task in tasks] == [1, 2, 3]
        assert asyncio.all_tasks() == {asyncio.current_task()}
        assert await client.inc(1) == 4

    asyncio.run(main())


def test_a_reply_that_came_while_the_loop_was_busy_is_in_time(daemon):
    async def main():
        client = AsyncClient(daemon.url, timeout=PATIENCE)
        await client.ping()
        client._transport.timeout = 1e-6

        def stay_busy():
            wait_until(lambda: daemon.ask("get 1") == "1", "the call to run")
            daemon.ask("get 1")  # by now its reply has left

        task, loop = asyncio.create_task(client.inc(1)), asyncio.get_running_loop()
        loop.call_soon(loop.call_later, 0, stay_busy)  # directly after the write
        return await task

    assert asyncio.run(main()) == 1
