"""The Redis port asks for the daemon's password."""

import pytest

from redis_port.conftest import PASSWORD
from redis_port.resp import NULL3, OK, Error, encode

NOAUTH = Error("NOAUTH Authentication required.")


@pytest.fixture
def stranger(locked_daemon, connect):
    return connect(locked_daemon.redis_port)


def test_nothing_runs_or_shows_before_the_password(stranger):
    commands = ["INCR 1", "GET 1", "EVAL 'inc 1' 0", "MULTI", "INFO", "PING", "SAVE", "nope"]
    assert stranger.pipeline(commands) == [NOAUTH] * len(commands)
    for hello in ["HELLO", "HELLO 3", "HELLO 3 SETNAME x"]:
        assert stranger.ask(hello).text.startswith("NOAUTH")
    assert stranger.ask(["HELLO", 3, "AUTH", "default", PASSWORD, "x"]).text.startswith("ERR")
    assert stranger.pipeline(["GET 1", ["AUTH", PASSWORD], "GET 1"]) == [NOAUTH, OK, None]


@pytest.mark.parametrize("login, missing", [
    (["AUTH"], None), (["AUTH", "default"], None), (["HELLO", 3, "AUTH", "default"], NULL3)])
def test_commands_may_follow_the_password_at_once(stranger, login, missing):
    replies = stranger.pipeline([[*login, PASSWORD], ["MGET"] + [1] * 1000])
    assert replies[1] == [missing] * 1000


@pytest.mark.parametrize("login", [
    ["AUTH", ""], ["AUTH", PASSWORD[:-1]], ["AUTH", PASSWORD + "\0"], ["AUTH", "root", PASSWORD],
    ["HELLO", 3, "AUTH", "default", PASSWORD.upper()]])
def test_a_connection_has_one_guess(locked_daemon, stranger, login):
    stranger.send(encode(login) + encode(["AUTH", PASSWORD]) + encode("INCR 1"))
    assert stranger.read_to_end() == "-WRONGPASS invalid username-password pair\r\n"
    client = locked_daemon.connect()
    assert client.pipeline([f"auth {PASSWORD}", "get 1"]) == ["1", "N"]
    assert client.stats()["auth_failures_total"] == 1


@pytest.mark.parametrize("fitting, excess", [
    (encode(["ECHO", "x" * 1010]), "*2\r\n$4\r\nECHO\r\n$1011\r\n"),
    ("PING".ljust(1023) + "\n", "PING".ljust(1024))], ids=["array", "inline"])
def test_a_stranger_may_send_a_kilobyte(stranger, fitting, excess):
    stranger.send(fitting)
    assert stranger.read() == NOAUTH
    stranger.send(excess)
    assert "too long" in stranger.read_to_end()


def test_without_a_password_any_is_accepted(resp):
    assert resp.pipeline(["AUTH anything", "INCR 1"]) == [OK, 1]
