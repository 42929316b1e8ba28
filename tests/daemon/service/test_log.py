"""What the daemon tells its log and its supervisor."""

import contextlib
import re
import socket
import subprocess
import time
from pathlib import Path

import pytest

from service.peers import fill_to_the_limit
from support.wait import PATIENCE


def test_it_says_what_was_loaded_and_how_long_that_took(daemon):
    assert daemon.ask("inc 1;inc 2;once 3 1000") == "1;1;1"
    log = daemon.kill_and_restart().log()
    assert re.search(rf"loaded 3 counters and 1 deadlines from {daemon.data_file} "
                     r"and [1-9]\d* bytes of journal in \d+\.\d+ s", log)


def over_the_memory_limit(make_daemon):
    daemon = make_daemon("--max-memory", 1).start()
    client = daemon.connect()
    fill_to_the_limit(client)
    return daemon, lambda: client.ask("inc 7"), "answered EIN: the store has reached --max-memory"


def no_room_for_the_journal(make_daemon):
    daemon = make_daemon(prefix=["prlimit", "--fsize=20000"]).start()
    client = daemon.connect()
    return (daemon, lambda: client.ask(";".join(["inc 1-1-1-1"] * 2000)),
            "answered EIN: no room for the journal")


def no_data_file(make_daemon):
    daemon = make_daemon().start()
    client = daemon.connect()
    Path(f"{daemon.data_file}.tmp").mkdir()
    return daemon, lambda: client.ask("flush"), "flush failed: cannot create"


def a_full_pool(make_daemon):
    daemon = make_daemon("-c", 1).start()
    assert daemon.connect().ask("get 1") == "N"
    return daemon, lambda: daemon.ask("get 1"), "answered EIN: all 1 connections are in use"


@pytest.mark.parametrize(
    "trouble", [over_the_memory_limit, no_room_for_the_journal, no_data_file, a_full_pool])
def test_the_cause_of_ein_is_logged_at_most_once_a_second(make_daemon, trouble):
    started = time.monotonic()
    daemon, ask, cause = trouble(make_daemon)
    assert {ask() for _ in range(30)} == {"EIN"}
    assert 1 <= daemon.log().count(cause) <= 1 + time.monotonic() - started


def test_the_lines_left_out_are_counted(make_daemon):
    daemon, ask, cause = a_full_pool(make_daemon)
    asked = 0
    while daemon.log().count(cause) < 2:
        assert ask() == "EIN"
        asked += 1
        time.sleep(0.01)
    assert f"(and {asked - 2} more like it)" in daemon.log()


def test_no_password_is_logged(make_full_daemon):
    daemon = make_full_daemon("-V", password="right-secret")
    for line in ("auth right-secret", "auth wrong-secret", "right-secret", "Host: right-secret",
                 "auth right-secret;inc 1", "auth right-secret HTTP/1.1", "auth " + "secret" * 999):
        for address in (daemon.address, daemon.unix, daemon.redis):
            client = daemon.connect(address)
            client.send(line + "\r\n")
            with contextlib.suppress(OSError):  # the daemon may have hung up already
                client.finish_sending()
            assert "secret" not in client.read_to_end()
    options = subprocess.check_output([*daemon.command(), "-t"], text=True)
    daemon.stop()
    assert "--password-file" in options and "stopping" in daemon.log()
    assert "secret" not in daemon.log() + options


def test_a_file_name_cannot_start_a_line(make_daemon):
    daemon = make_daemon("-o", "a\nmemcounter: forged").start()
    assert "a?memcounter: forged" in daemon.log()


def test_systemd_hears_of_readiness_and_of_the_stop(make_daemon):
    daemon = make_daemon().start()
    assert daemon.ask("set 1 7") == "7"
    daemon.stop()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(daemon.folder / "notify"))
        systemd.settimeout(PATIENCE)
        daemon.launch(NOTIFY_SOCKET=systemd.getsockname())
        assert systemd.recv(100) == b"READY=1"
        assert daemon.pid_file.read_text() == f"{daemon.pid}\n"
        assert daemon.ask("get 1") == "7"
        daemon.stop()
        assert systemd.recv(100) == b"STOPPING=1"


def test_signals_that_the_starter_had_blocked_still_arrive(make_daemon):
    daemon = make_daemon(prefix=["env", "--block-signal=CHLD,TERM"]).start()
    assert daemon.ask("inc 1;flush") == "1;1"
    daemon.stop()


def test_journald_gets_each_lines_priority(make_daemon):
    daemon = make_daemon("-c", 1)
    stream = daemon.log_file.stat()
    daemon.env["JOURNAL_STREAM"] = f"{stream.st_dev}:{stream.st_ino}"
    assert daemon.start().connect().ask("get 1") == "N"
    assert daemon.ask("get 1") == "EIN"
    assert daemon.log().startswith("<6>loaded ") and "\n<4>answered EIN" in daemon.log()
    daemon.env["JOURNAL_STREAM"] += "0"
    assert daemon.restart().log().startswith("memcounter: loaded ")


def test_the_watchdog_is_fed(make_daemon, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(PATIENCE)
        make_daemon().launch(NOTIFY_SOCKET=systemd.getsockname(), WATCHDOG_USEC="400000")
        assert [systemd.recv(100) for _ in range(3)] == [b"READY=1"] + [b"WATCHDOG=1"] * 2
