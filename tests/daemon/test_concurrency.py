"""Many clients at once: requests are atomic and nothing is lost."""

import collections
import random
import threading

from support.client import pairs
from support.wait import in_parallel


def together(daemon, count, work):
    """Returns work(number, client) of `count` clients that all start at the same moment."""
    clients = [daemon.connect() for _ in range(count)]
    start = threading.Barrier(count)

    def run(number):
        start.wait()
        return work(number, clients[number])

    return in_parallel(count, run)


def test_fifty_clients_create_and_increment_the_same_counters(daemon):
    keys = [f"{n % 3}-{n % 17}-{n * 1009}" for n in range(600)]

    def work(number, client):
        mine = random.Random(number).sample(keys, len(keys))
        replies = [client.ask(";".join(f"inc {key}" for key in mine[at:at + 6]))
                   for at in range(0, len(mine), 6)]
        return dict(zip(mine, map(int, ";".join(replies).split(";"))))

    seen = together(daemon, 50, work)
    for key in keys:
        assert sorted(values[key] for values in seen) == list(range(1, 51))
    assert daemon.kill_and_restart().connect().counters() == dict.fromkeys(keys, 50)


def test_no_client_sees_half_of_a_request(daemon):
    def work(number, client):
        transfer = f"dec 1-{number} 200;" + "inc 1-99;" * 200
        return {client.ask(transfer + "sum 1").rpartition(";")[2] for _ in range(50)}

    assert together(daemon, 20, work) == [{"0"}] * 20


def test_a_cap_is_never_overshot_or_half_charged(daemon):
    daemon.ask("set 3-1 1000")

    def work(number, client):
        day = number % 4
        cap = 100 * (day + 1) + 50  # together more than the budget
        charge = f"atleast 3-1 1;below 2-{day} {cap};dec 3-1;inc 1-1;inc 2-{day}"
        return sum("F" not in client.ask(charge) for _ in range(60))

    granted = together(daemon, 40, work)
    assert sum(granted) == 1000
    assert daemon.ask("get 3-1;get 1-1") == "0;1000"
    for day in range(4):
        assert int(daemon.ask(f"sum 2-{day}")) == sum(granted[day::4]) <= 100 * (day + 1) + 50


def test_an_event_that_every_client_retries_counts_once(daemon):
    def work(number, client):
        return [event for event in range(200) if "F" not in client.ask(f"once 8-{event} 600;inc 1")]

    assert sorted(sum(together(daemon, 20, work), [])) == list(range(200))
    assert daemon.ask("get 1") == "200"


def test_draining_shows_every_increment_exactly_once(daemon):
    writers = 8
    sent = [[f"5-{level}" for level in random.Random(number).choices(range(5000), k=10_000)]
            for number in range(writers)]
    finished = threading.Semaphore(0)

    def write(keys, client):
        try:
            for at in range(0, len(keys), 50):
                client.ask(";".join(f"inc {key}" for key in keys[at:at + 50]))
        finally:
            finished.release()

    def drain(client):
        drained = collections.Counter()
        writing = writers
        while True:
            writing -= finished.acquire(blocking=False)
            shown, deleted = client.ask("list 5 1000;del 5 1000").split(";")
            assert len(pairs(shown)) == int(deleted)
            drained.update(pairs(shown))
            if not writing and shown == "N":
                return drained

    results = together(daemon, writers + 1, lambda number, client:
                       write(sent[number], client) if number < writers else drain(client))
    assert results[-1] == collections.Counter(sum(sent, []))
