"""Valkey, or the Redis-compatible server that --valkey names."""

from dataclasses import replace
from pathlib import Path

from harness.checks import require, wait_until
from harness.settings import Settings
from servers.base import HOST, Endpoint, Line, Store, redis_endpoint

ADVICE = ("install it with `micromamba create -p DIR -c conda-forge valkey-server`, then add "
          "`--valkey DIR/bin/valkey-server` to BENCH; any Redis-compatible server will do")
NO_REWRITE = ("--auto-aof-rewrite-percentage", "0")
SUM = ("local n = 0 for _, key in ipairs(redis.call('KEYS', '*')) do "
       "n = n + redis.call('GET', key) end return n")
COUNT_FIELDS = ("local n = 0 for _, key in ipairs(redis.call('KEYS', '*')) do "
                "n = n + redis.call('HLEN', key) end return n")


class Valkey(Store):
    """One key a counter. `fsync` is the AOF's appendfsync, or None for no AOF.
    The AOF is never rewritten unasked, since that would add to Valkey's cost."""

    def __init__(self, settings: Settings, *options: str, fsync: str | None = "everysec") -> None:
        super().__init__(settings, "Valkey" if fsync else "Valkey, no AOF")
        aof = ["--appendonly", "yes", "--appendfsync", fsync, *NO_REWRITE] if fsync else []
        self._options = [*aof, *options]

    def command(self) -> list[str]:
        return [require(self.settings.valkey, ADVICE), "--bind", HOST, "--port", str(self.port),
                "--unixsocket", str(self.socket), "--save", "", "--tcp-backlog", "4096",
                *self._options]

    def greet(self) -> None:
        self._line = Line(self.socket)
        self._await_end("loading", interval=0.0005)

    def ask(self, *words: str) -> str:
        """For commands that answer a number or a string."""
        return self._line.call(*words)

    def _info(self, section: str) -> dict[str, str]:
        lines = self.ask("INFO", section).splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def _await_end(self, activity: str, interval: float = 0.005) -> None:
        wait_until(f"the end of {activity}", lambda: self._info("persistence")[activity] == "0",
                   interval)

    def version(self) -> str:
        server = self._info("server")
        name = server.get("server_name", "redis")
        return f"{name.title()} {server[name + '_version']}"

    @property
    def endpoint(self) -> Endpoint:
        return redis_endpoint(self, self.port)

    @property
    def file(self) -> Path:
        return self.folder / "dump.rdb"

    def counters(self) -> int:
        return int(self.ask("DBSIZE"))

    def total(self) -> int:
        """The sum of all its counters."""
        return int(self.ask("EVAL", SUM, "0"))

    def save(self) -> None:
        self.ask("SAVE")

    def save_in_background(self) -> None:
        self.ask("BGSAVE")
        self._await_end("rdb_bgsave_in_progress")

    def rewrite_aof(self) -> None:
        self.ask("BGREWRITEAOF")
        self._await_end("aof_rewrite_in_progress")


class ValkeyHashes(Valkey):
    """Its smallest layout, without an AOF: each key is packed into a number, which names one of
    the hashes and a field in it. A hash has 100 fields on average, and stays a listpack."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, "--hash-max-listpack-entries", "512", fsync=None)
        self.name = "Valkey, hashes"

    @property
    def endpoint(self) -> Endpoint:
        return replace(super().endpoint, inc="HINCRBY %h %f 1", add="HINCRBY %h %f %v",
                       get="HGET %h %f")

    def counters(self) -> int:
        return int(self.ask("EVAL", COUNT_FIELDS, "0"))
