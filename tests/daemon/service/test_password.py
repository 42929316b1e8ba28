"""The password: its file, `auth`, and what a stranger can do without it."""

import os
import signal
from pathlib import Path

import pytest

from service.outside import MB, assert_growth_below
from support import build, process
from support.wait import wait_until

PASSWORD = "correct horse;1"


@pytest.fixture
def guarded(make_full_daemon):
    return make_full_daemon(password=PASSWORD)


def trusted(daemon):
    client = daemon.connect()
    assert client.ask(f"auth {PASSWORD}") == "1"
    return client


def test_requests_may_follow_the_password_without_waiting(guarded):
    for number, address in enumerate((guarded.address, guarded.unix)):
        replies = guarded.connect(address).pipeline(
            [f"auth {PASSWORD}\r", ";".join([f"inc {number}"] * 1000)])
        assert replies == ["1", ";".join(map(str, range(1, 1001)))]


@pytest.mark.parametrize("line", [
    "inc 1", "stats", "", "auth", "auth ", f"auth {PASSWORD[:-1]}", f"auth {PASSWORD}1",
    f"auth {PASSWORD.upper()}", f"auth {PASSWORD}\0", f"auth {PASSWORD};inc 1",
    f"inc 1;auth {PASSWORD}"])
def test_anything_else_ends_the_connection(guarded, line):
    for address in (guarded.address, guarded.unix):
        client = guarded.connect(address)
        client.send(f"{line}\nauth {PASSWORD}\ninc 1\n")
        assert client.read_to_end() == "EAU\n"
    stats = trusted(guarded).stats()
    assert (stats["counters"], stats["auth_failures_total"]) == (0, 2)


def test_the_redis_port_obeys_the_same_password(guarded):
    client = guarded.connect(guarded.redis)
    assert client.ask("INCR 1").startswith("-NOAUTH")
    client.send(f"*2\r\n$4\r\nAUTH\r\n${len(PASSWORD)}\r\n{PASSWORD}\r\n")
    assert client.read_line() == "+OK\r"
    assert client.ask("INCR 1") == ":1\r"
    guesser = guarded.connect(guarded.redis)
    guesser.send("AUTH wrong\r\nINCR 1\r\n")
    assert guesser.read_to_end() == "-WRONGPASS invalid username-password pair\r\n"


@pytest.mark.parametrize("port, start", [
    ("address", "auth "), ("redis", "AUTH "), ("redis", "*2\r\n$4\r\nAUTH\r\n$1000000\r\n"),
    ("redis", "*100000\r\n" + "$1\r\nx\r\n" * 200)], ids=["native", "inline", "long", "many"])
def test_a_stranger_may_send_little(guarded, port, start):
    client = guarded.connect(getattr(guarded, port))
    client.send(start + "x" * 2048)
    assert client.read_to_end().startswith(("EAU", "-ERR Protocol error"))


def test_strangers_hold_little_memory_for_a_short_time(guarded, watch):
    watch(guarded, password=PASSWORD)
    idle = trusted(guarded)
    before = guarded.resident_bytes()
    strangers = [guarded.connect(address) for address in (guarded.address, guarded.redis) * 250]
    for stranger in strangers:
        stranger.send("x" * 1000)
    deaf = guarded.connect(guarded.redis)
    deaf.socket.setblocking(False)
    deaf.socket.send(b"x\n" * (2 * MB))
    observer = trusted(guarded)
    wait_until(lambda: observer.stats()["connections_total"] == 504, "all to be accepted")
    wait_until(lambda: observer.stats()["connections"] == 3, "the strangers to be closed", 30)
    assert {stranger.read_to_end() for stranger in strangers} == {""}
    assert_growth_below(guarded, before, 3 * MB)
    assert idle.ask("get 1") == "N"


@pytest.mark.parametrize("saved, password", [
    (b"secret", "secret"), (b"secret\n", "secret"), (b"secret\r\n", "secret"),
    (b"\nfirst\r\n\r\nsecret\n\n", "secret"), (b"secret;\n", "secret;"),
    (b"x" * 512 + b"\r\n", "x" * 512), ("pässwörd\n".encode(), "pässwörd"),
    (b"#secret\n", "#secret")], ids=range(8))
def test_password_files_that_work(make_daemon, tmp_path, saved, password):
    (tmp_path / "password").write_bytes(saved)
    daemon = make_daemon("--password-file", tmp_path / "password").start()
    assert daemon.ask(f"auth {password}".encode().decode("latin-1")) == "1"
    assert daemon.ask("auth other") == "EAU"


@pytest.mark.parametrize("saved, cause", [
    (b"", "is empty"), (b"\r\n", "is empty"), (b"secret \n", "ends with a space"),
    (b"secret\n" * 33, "more than 32"), (b"\xef\xbb\xbfsecret", "byte order mark"),
    ("secret\r\n".encode("utf-16"), "plain text"), (b"secret" * 1000, "longer than 512"),
    (b"#secret\nnew\n", "no comments"), (None, "No such file")], ids=range(9))
def test_password_files_that_are_refused(tmp_path, saved, cause):
    if saved is not None:
        (tmp_path / "password").write_bytes(saved)
    result = process.run(build.DAEMON, "-t", "--password-file", "password", cwd=tmp_path)
    assert result.returncode == 1
    assert cause in result.stderr and "secret" not in result.stderr


def test_passwords_overlap_while_they_change(make_full_daemon):
    daemon = make_full_daemon(password="old")
    connected = daemon.connect()
    assert connected.ask("auth old") == "1"

    def valid():
        native = {guess for guess in ("old", "new") if daemon.ask(f"auth {guess}") == "1"}
        assert native == {guess for guess in ("old", "new")
                          if daemon.connect(daemon.redis).ask(f"AUTH {guess}") == "+OK\r"}
        return native

    for text, said, expected in [("old\nnew\n", "2 can write", {"old", "new"}),
                                 ("", "is empty", {"old", "new"}),
                                 ("new\nold \n", "ends with a space", {"old", "new"}),
                                 ("new", "1 can write", {"new"})]:
        (daemon.folder / "password").write_text(text)
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for_log(said)
        assert valid() == expected
    assert connected.ask("inc 1") == "1"


def test_sighup_does_not_wait_for_a_pipe(guarded):
    (guarded.folder / "password").unlink()
    os.mkfifo(guarded.folder / "password")
    guarded.process.send_signal(signal.SIGHUP)
    guarded.wait_for_log("is not a regular file")
    assert trusted(guarded).ask("inc 1") == "1"


def test_the_password_may_come_from_the_environment_and_goes_no_further(make_full_daemon):
    daemon = make_full_daemon("-V", env={"MEMCOUNTER_PASSWORD": PASSWORD + "\n"})
    daemon.process.send_signal(signal.SIGHUP)
    assert daemon.ask("get 1") == "EAU"
    assert trusted(daemon).ask("inc 1;flush") == "1;1"
    # A child is a copy of the daemon, so it shows the same.
    assert PASSWORD not in Path(f"/proc/{daemon.pid}/environ").read_text() + daemon.log()
    printed = process.run(build.DAEMON, "-t", "--redis", "0.0.0.0:1", env=daemon.env)
    assert printed.returncode == 0 and PASSWORD not in printed.stdout + printed.stderr


def test_the_file_takes_the_place_of_the_environment(make_full_daemon):
    daemon = make_full_daemon(password="filed", env={"MEMCOUNTER_PASSWORD": PASSWORD})
    assert [daemon.ask(f"auth {guess}") for guess in ("filed", PASSWORD)] == ["1", "EAU"]
    assert PASSWORD not in Path(f"/proc/{daemon.pid}/environ").read_text()
