"""What `make check` asks of the daemon on any platform, with Python's own library alone.

MEMCOUNTER_EMULATOR, if set, is the command that runs the programs of a cross build.
"""

import contextlib
import os
import random
import re
import signal
import socket
import tempfile
import threading
import unittest
import urllib.request
from pathlib import Path

from redis_port.resp import OK, Resp
from support import build, process, transcript
from support.clock import Clock
from support.daemon import Daemon
from support.ports import Port
from support.wait import PATIENCE, wait_until

EMULATOR = os.environ.get("MEMCOUNTER_EMULATOR", "").split()


def is_built_with(library):
    return f"#define MCR_WITH_{library} 1" in (build.BUILD / "config.h").read_text()


class PolledDaemon(Daemon):
    """A build without systemd does not say when it is ready, so this waits for its port."""

    def try_start(self):
        self.launch()
        wait_until(lambda: not self.running or self._listens(), "the daemon to start")
        return self.running

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(self.address) == 0


class Check(unittest.TestCase):
    def setUp(self):
        self.cleanup = contextlib.ExitStack()
        self.addCleanup(self.cleanup.close)

    def folder(self):
        return Path(self.cleanup.enter_context(tempfile.TemporaryDirectory()))

    def address(self):
        port = Port()
        self.cleanup.callback(port.release)
        return ("127.0.0.1", port.number)

    def start(self, *options, **settings):
        daemon = PolledDaemon(self.folder(), *options, prefix=EMULATOR, **settings)
        self.cleanup.callback(daemon.finish)
        return daemon.start()

    def start_redis(self, *options, address=None):
        """The daemon, and a client of its Redis port."""
        address = address or self.address()
        daemon = self.start("--redis", "%s:%d" % address, *options)
        return daemon, self.cleanup.enter_context(Resp(address))

    def test_a_bad_option_is_named(self):
        for option in "-p", "--journal", "-x", "--nonsense":
            result = process.run(*EMULATOR, build.DAEMON, "-t", option)
            self.assertEqual(result.returncode, 1)
            self.assertIn(f"option {option}", result.stderr)

    def test_transcripts(self):
        cases = transcript.sections((build.SOURCE / "tests/transcripts.txt").read_text(), "=")
        for name, text in cases.items():
            with self.subTest(name):
                clock = Clock(self.folder() / "clock")
                client = self.start(binary=build.RIGGED, env=clock.env).connect()
                for step in transcript.steps(text):
                    if isinstance(step, int):
                        clock.advance(step)
                    else:
                        self.assertEqual((step[0], client.ask(step[0])), step)
                self.cleanup.close()

    def test_a_kill_among_writes_loses_no_reply_and_splits_no_request(self):
        for journal in "second", "always":
            daemon = self.start("--journal", journal)
            client = daemon.connect()
            answered = []

            def write():
                with contextlib.suppress(ConnectionError):
                    while True:
                        answered.append(client.ask('inc 1;inc "a"-2'))

            writer = threading.Thread(target=write)
            writer.start()
            wait_until(lambda: len(answered) >= 50, "some writes")
            self.assertEqual(daemon.ask("flush"), "2")
            flushed = len(answered)
            wait_until(lambda: len(answered) >= flushed + 50, "more writes")
            daemon.kill()
            writer.join()
            self.assertIn(daemon.start().ask('get 1;get "a"-2'),
                          [f"{count};{count}" for count in (len(answered), len(answered) + 1)])

    def test_many_counters_survive_a_restart_and_a_dump(self):
        choose = random.Random(1)
        counters = {f'{choose.randrange(3)}-{choose.getrandbits(choose.choice([8, 20, 64]))}'
                    f'-"n{choose.randrange(500)}"': choose.randint(-2**40, 2**40)
                    for _ in range(50_000)}
        daemon = self.start()
        daemon.connect().run_all(f"set {key} {value}" for key, value in counters.items())
        self.assertTrue(daemon.restart().connect().counters() == counters)
        self.assertEqual(daemon.ask("sum *;distinct * 3"), f"{sum(counters.values())};500")
        daemon.stop()
        dump = process.run(*EMULATOR, build.TOOL, "dump", daemon.data_file)
        copy = self.start().connect()
        copy.pipeline(dump.stdout.splitlines())
        self.assertTrue(copy.counters() == counters)  # a diff would take minutes

    def test_a_long_query_runs_in_a_child(self):
        client = self.start().connect()
        client.run_all(f"inc 1-{n % 7}-{n * 2654435761 % 2**32}" for n in range(300_000))
        self.assertEqual(client.ask(";".join(["distinct 1 3"] * 20)), ";".join(["300000"] * 20))
        self.assertGreater(client.stats()["query_forks_total"], 0)

    def test_the_redis_port(self):
        _, client = self.start_redis()
        self.assertEqual(client.transaction(["INCRBY a 5", "HINCRBY h f -2", "PFADD p x y"]),
                         [5, -2, 1])
        self.assertEqual(client.pipeline(["GET a", "HGETALL h", "PFCOUNT p", "FLUSHALL", "DBSIZE"]),
                         ["5", ["f", "-2"], 2, OK, 0])

    def test_scripts_run_or_are_said_to_be_left_out(self):
        _, client = self.start_redis("--script-time", 500)
        script = ["EVAL", "return redis.call('INCRBY', KEYS[1], 20) + 1", 1, "a"]
        if not is_built_with("LUA"):
            self.assertIn("built without Lua", client.ask(script).text)
            return
        self.assertEqual(client.ask(script), 21)
        runaway = client.ask(["EVAL", "redis.call('INCR', 'a') while true do end", 0])
        self.assertRegex(runaway.text, "^ERR")
        self.assertEqual(client.ask("GET a"), "20")

    def test_import_connects_or_is_said_to_be_left_out(self):
        addresses = self.address(), self.address()
        for address in addresses:
            self.start_redis(address=address)
        result = process.run(*EMULATOR, build.TOOL, "import",
                             *("%s:%d" % address for address in addresses), "*")
        self.assertEqual(result.returncode, 1)
        self.assertIn("is a memcounter" if is_built_with("HIREDIS") else "built without hiredis",
                      result.stderr)

    def test_systemd_is_told_or_is_said_to_be_left_out(self):
        path = self.folder() / "notices"
        notices = self.cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        notices.bind(str(path))
        notices.settimeout(PATIENCE)
        daemon = self.start(env={"NOTIFY_SOCKET": str(path)})
        if is_built_with("SYSTEMD"):
            self.assertEqual(notices.recv(100), b"READY=1")
        else:
            daemon.wait_for_log("built without systemd")

    def test_a_replica_has_what_its_primary_answered(self):
        addresses = self.address(), self.address()
        peers = ",".join("%s:%d" % address for address in addresses)
        (primary, _), (replica, _) = (self.start_redis("--peers", peers, address=address)
                                      for address in addresses)
        wait_until(lambda: primary.ask("set 1 7") == "7", "the primary to take writes")
        wait_until(lambda: replica.ask("get 1") == "7", "the replica to have the write")
        self.assertEqual(replica.ask("inc 1"), "ERO")

    def test_passwords_and_metrics(self):
        passwords, metrics = self.folder() / "passwords", "%s:%d" % self.address()
        passwords.write_text("old\n")
        daemon = self.start("--password-file", passwords, "--metrics", metrics)
        self.assertEqual(daemon.connect().pipeline(["auth old", "inc 1"]), ["1", "1"])
        passwords.write_text("new\n")
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: daemon.ask("auth new") == "1", "the new password")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{metrics}/metrics") as page:
            self.assertRegex(page.read().decode(), re.compile("^memcounter_counters 1$", re.M))


if __name__ == "__main__":
    unittest.main()
