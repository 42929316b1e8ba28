"""RESP as bytes: pieces, inline commands, what is not RESP, and the size limits."""

import pytest

from redis_port.resp import OK, PONG, QUEUED, Error, encode
from support.wait import wait_until

pytestmark = pytest.mark.usefixtures("numeric_keys")

MEGABYTE = 1 << 20
TOO_BIG = Error("ERR the transaction is too big: at most 100000 commands, 500000 keys and 64 MB")
LONGEST_KEY = "-".join("1" * 16)


def assert_protocol_error(resp, data, cause):
    resp.send(data)
    assert resp.read_to_end() == f"-ERR Protocol error: {cause}\r\n"


def test_commands_split_at_every_byte(resp, client):
    text = ("".join(map(encode, ["SET 1-{23} 40 EX 100", "MULTI", ["ECHO", "\r\n*1\r\n"]]))
            + 'eval "inc 1-23 2" 0\r\n' + encode("EXEC"))
    expected = [OK, OK, QUEUED, QUEUED, ["\r\n*1\r\n", "42"]]
    for pieces in [*([text[:cut], text[cut:]] for cut in range(1, len(text))), text]:
        for piece in pieces:
            resp.send(piece)
            client.ask("echo 1")  # by its reply, the daemon has read the piece too
        assert [resp.read() for _ in expected] == expected


def test_inline_commands(resp):
    resp.send("ping\n\r\n*0\r\n  SET \t1  5 \r\nECHO 'a \"b'\nECHO \"\"\nGET 1\r\n")
    assert [resp.read() for _ in range(5)] == [PONG, OK, 'a "b', "", "5"]


def test_a_client_that_has_finished_sending_gets_every_reply(daemon, resp):
    resp.send(encode("INCR 1") + encode("SAVE") + encode("INCR 1") + encode("INCR 1")[:-1])
    resp.finish_sending()
    assert resp.read_to_end() == ":1\r\n+OK\r\n:2\r\n"
    assert daemon.ask("get 1") == "2"


def test_nothing_runs_after_quit(daemon, resp):
    resp.send("INCR 1\r\nQUIT\r\nINCR 1\r\n")
    assert resp.read_to_end() == ":1\r\n+OK\r\n"
    assert daemon.ask("get 1") == "1"


@pytest.mark.parametrize("data, cause", [
    ("*x\r\n", "invalid length"), ("*-1\r\n", "invalid length"), ("*1\n", "invalid length"),
    ("*1\r\n$-1\r\n", "invalid length"), (f"*1\r\n${2**64}\r\n", "invalid length"),
    (f"*{'0' * 50}1\r\n$4\r\nPING\r\n", "invalid length"),
    ("*1\r\n:1\r\n", "expected a bulk string"),
    ("*1\r\n$4\r\nPINGS\r\n", "expected CRLF after a bulk string"),
    *((line, "unbalanced quotes, or an escape, in an inline command")
      for line in ['GET "1\r\n', 'GET "\\x31"\r\n', 'DEL "1"2\r\n'])])
def test_what_is_not_resp_ends_the_connection(daemon, resp, data, cause):
    assert resp.ask("SET 1 5") == OK
    assert_protocol_error(resp, data + encode("INCR 1"), cause)
    assert daemon.ask("get 1") == "5"


def test_commands_before_a_protocol_error_are_answered_after_a_pause(resp):
    # The fault lies where, counted from the ECHO, an unfinished word seems to start.
    resp.send(encode("SAVE") + encode(["ECHO", "$9999\r\n"]) + "*2\r\n$8\r\n12345678\r\n!")
    assert resp.read_to_end() == ("+OK\r\n$7\r\n$9999\r\n\r\n"
                                  "-ERR Protocol error: expected a bulk string\r\n")


@pytest.mark.parametrize("opening", ["POST / HTTP/1.1", "GET /1 HTTP/1.0", "host: localhost"])
def test_http_ends_the_connection_and_its_body_does_not_run(daemon, resp, opening):
    resp.send(f"{opening}\r\n\r\nINCR 1\r\n{encode('INCR 1')}")
    assert resp.read_to_end() == ""
    assert daemon.ask("get 1") == "N"
    daemon.wait_for_log("sent HTTP")


def test_a_command_has_at_most_100000_arguments(resp):
    assert resp.ask(["INCR", LONGEST_KEY]) == 1
    assert resp.ask(["MGET"] + [LONGEST_KEY] * 100_000) == ["1"] * 100_000
    assert_protocol_error(resp, "*100002\r\n", "a command has at most 100000 arguments")


def test_a_command_has_at_most_8_megabytes(resp):
    opening = "*2\r\n$4\r\nECHO\r\n"
    text = "x" * (8 * MEGABYTE - len(opening))
    assert resp.ask(["ECHO", text]) == text
    assert_protocol_error(resp, f"{opening}${len(text) + 1}\r\n",
                          "the command is too long (8 MB; 1 KB before AUTH)")


def test_an_inline_command_has_at_most_65536_bytes(resp):
    resp.send("PING".ljust(65535) + "\n")
    assert resp.read() == PONG
    assert_protocol_error(resp, "PING".ljust(65536), "the inline command is too long")


def test_eval_has_the_native_limit(resp):
    longest = "inc " + "1".rjust(65531, "0")
    assert resp.pipeline([["EVAL", longest, 0], ["EVAL", longest + ";", 0]]) == ["1", "ETL 65536"]


@pytest.mark.parametrize("command, fitting", [
    pytest.param(["PING"], 100_000, id="commands"),
    pytest.param(["EXISTS"] + [2] * 100_000, 5, id="keys"),
    pytest.param(["EXISTS"] + [LONGEST_KEY, "0" + LONGEST_KEY] * 25_000, 5, id="levels"),
    pytest.param(["CLIENT", "SETNAME", "x" * (8 * MEGABYTE - 43)], 8, id="bytes")])
def test_a_transaction_may_reach_each_limit_but_not_pass_it(resp, command, fitting):
    assert len(resp.transaction([command] * fitting)) == fitting
    *_, last_fitting, excess, later, result, counter = resp.pipeline(
        ["MULTI", *[command] * fitting, "INCR 1", "INCR 1", "EXEC", "GET 1"])
    assert (last_fitting, excess, later, counter) == (QUEUED, TOO_BIG, QUEUED, None)
    assert result.text.startswith("EXECABORT")


def test_a_client_that_does_not_read_holds_up_nobody_and_loses_no_reply(daemon, resp, client):
    client.run_all(f"inc 1-{i}" for i in range(20_000))
    resp.send((encode("EVAL 'list 1' 0") + encode("INCR 2")) * 200)
    wait_until(lambda: client.ask("get 2") != "N", "the first commands to run")
    assert [resp.read() for _ in range(400)][1::2] == list(range(1, 201))
