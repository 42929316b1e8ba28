"""The soak's clients. Each knows what its own counters must hold, and checks every reply."""

import random
import socket
import struct
from typing import Protocol

from support.client import Client, pairs

Address = tuple[str, int]

BUCKETS = 64
COMMANDS = 40  # in one request
EXPIRING = "8"  # the branch under which everything has a deadline


class Actor(Protocol):
    pause: float  # seconds between two steps

    def join(self, address: Address) -> None:
        """Connects to a daemon that has just started, and checks what it recovered."""

    def step(self) -> None:
        """Raises ConnectionError once the daemon is gone."""

    def leave(self) -> None:
        """Closes its connections."""


class OneConnection:
    client: Client

    def join(self, address: Address) -> None:
        self.client = Client(address)

    def leave(self) -> None:
        self.client.close()


class Writer(OneConnection):
    """Changes counters under 1-NUMBER. Each request also counts itself, in 2-NUMBER."""

    def __init__(self, number: int, seed: int, pause: float) -> None:
        self.pause = pause
        self.number = number
        self.requests = 0
        self._random = random.Random(f"{seed}-{number}")
        self._buckets: list[dict[str, int]] = [{} for _ in range(BUCKETS)]
        self._unanswered: list[tuple[str, int, str, int]] = []

    def join(self, address: Address) -> None:
        super().join(address)
        applied = int(self.client.ask(f"sum 2-{self.number}"))
        if self._unanswered and applied == self.requests + 1:
            self._apply()
        self._unanswered = []
        assert applied == self.requests, f"{self.requests} requests answered, {applied} recovered"
        expected = {key: value for bucket in self._buckets for key, value in bucket.items()}
        assert self.client.counters(f"1-{self.number}") == expected, "the counters differ"

    def step(self) -> None:
        self._unanswered = [self._draw() for _ in range(COMMANDS)]
        request = "".join(f"{name} {key} {value};" if name in ("inc", "dec", "set")
                          else f"{name} {key};" for name, _, key, value in self._unanswered)
        reply = self.client.ask(f"{request}inc 2-{self.number}")
        expected = ";".join(map(str, self._apply()))
        assert reply == expected, f"{request} answered {reply}, not {expected}"

    def _draw(self) -> tuple[str, int, str, int]:
        """Dense, sparse and deep keys, from a bounded set so that the store's size settles."""
        draw = self._random
        bucket, item = draw.randrange(BUCKETS), draw.randrange(1000)
        name, = draw.choices(("inc", "dec", "set", "get", "sum", "del"),
                             (2000, 400, 200, 400, 30, 1))
        key = f"1-{self.number}-{bucket}"
        if name not in ("sum", "del"):
            key += (f"-{item}", f"-{item * 0x9E3779B97F4A7C15 % 2**64}",
                    f"-{item % 7}-{item % 11}-{item % 13}-0-{item}")[bucket % 3]
        return name, bucket, key, draw.getrandbits(draw.choice((1, 8, 40)))

    def _apply(self) -> list[int | str]:
        answers: list[int | str] = []
        for name, number, key, value in self._unanswered:
            bucket = self._buckets[number]
            if name == "sum":
                answers.append(sum(bucket.values()))
            elif name == "del":
                answers.append(len(bucket))
                bucket.clear()
            else:
                if name != "get":
                    old = bucket.get(key, 0)
                    bucket[key] = {"inc": old + value, "dec": old - value, "set": value}[name]
                answers.append(bucket.get(key, "N"))
        self._unanswered = []
        self.requests += 1
        return [*answers, self.requests]


class Expirer(OneConnection):
    """Makes counters and branches that are never named again, and must go by themselves."""

    pause = 0.01

    def __init__(self) -> None:
        self.steps = 0

    def step(self) -> None:
        self.steps += 1
        branch = f"{EXPIRING}-2-{self.steps}"
        commands = [f"once {EXPIRING}-1-{self.steps}-{i} 1" for i in range(10)]
        commands += [f"inc {branch}-{i}" for i in range(10)] + [f"expire {branch} 1"]
        reply = self.client.ask(";".join(commands))
        assert reply == ";".join("1" * len(commands)), f"{commands} answered {reply}"


class Flusher(OneConnection):
    def __init__(self, pause: float) -> None:
        self.pause = pause
        self.flushes = 0

    def step(self) -> None:
        reply = self.client.ask("flush")
        assert reply.isdigit(), f"flush answered {reply}"
        self.flushes += 1


class Crowd:
    """Many connections that take turns, each with a counter under 3. Some hang up and return."""

    pause = 0.02

    def __init__(self, size: int) -> None:
        self._counts = [0] * size
        self._turn = 0
        self._clients: list[Client] = []

    def join(self, address: Address) -> None:
        self._address = address
        self._clients = [self._connect() for _ in self._counts]
        stored = self._clients[0].counters("3")
        assert pairs(self._clients[-1].ask("stats"))["connections"] >= len(self._counts)
        for member, count in enumerate(self._counts):
            self._counts[member] = stored.get(f"3-{member}", 0)
            in_doubt = member == self._turn
            assert 0 <= self._counts[member] - count <= in_doubt, f"3-{member} was {count}"

    def step(self) -> None:
        self._clients[self._turn].close()
        self._clients[self._turn] = self._connect()
        for _ in range(20):
            reply = self._clients[self._turn].ask(f"inc 3-{self._turn}")
            self._counts[self._turn] += 1
            assert reply == str(self._counts[self._turn]), f"3-{self._turn} became {reply}"
            self._turn = (self._turn + 1) % len(self._counts)

    def leave(self) -> None:
        for client in self._clients:
            client.close()

    def _connect(self) -> Client:
        """Closing it will reset it, since so many ports in TIME_WAIT would use up the range."""
        client = Client(self._address)
        client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        return client
