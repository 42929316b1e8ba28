"""EVAL carries a native request."""

import pytest

from redis_port.resp import OK, Error
from support import transcript


class Tunnel:
    """Stands in for a native client."""

    def __init__(self, resp):
        self.resp = resp

    def ask(self, request):
        return self.resp.ask(["EVAL", request, 1, "1-{1}"])


@pytest.mark.parametrize("heading", transcript.examples("recipes.md"))
def test_every_recipe_gets_its_native_replies(timed_daemon, clock, connect, heading):
    tunnel = Tunnel(connect(timed_daemon.redis_port))
    transcript.play(transcript.examples("recipes.md")[heading], tunnel, clock)


@pytest.mark.parametrize("request_, reply", [
    ("inc 1;get 2;", "1;N;"), ("inc 1\n", "1"), ("inc 1\r\n", "1"), ("echo 9;flush", "9;0")])
def test_endings_and_flush(resp, request_, reply):
    assert Tunnel(resp).ask(request_) == reply


@pytest.mark.parametrize("request_, reply", [
    ("inc 1;nope", "EBC 6"), ("inc 1;get", "ECS 9"), ("inc 1\ninc 1", "EBS 5"),
    ("inc 1-{2}", "EBS 6"), ("inc 1\0", "EBS 5"), ("inc 1;auth x", "EBC 6")])
def test_a_syntax_error_is_the_native_reply_and_nothing_runs(resp, request_, reply):
    assert Tunnel(resp).ask(request_) == reply
    assert resp.ask("DBSIZE") == 0


def test_an_inline_request_does_not_run_on_into_the_next_word(resp):
    resp.send("EVAL inc 1 1\r\n")
    assert resp.read() == "ECS 3"


@pytest.mark.parametrize("text, reply", [
    ("stats = 1", "EBS 5"), ("get", "ECS 3"), ("return 7", 7), ("", None),
    ("sum=1", "ERR user_script"), (" inc 1", "ERR Error compiling"), ("increment 1", "ERR Error")])
def test_only_what_starts_with_a_native_command_is_one(resp, text, reply):
    answer = resp.ask(["EVAL", text, 0])
    assert answer.text.startswith(reply) if isinstance(answer, Error) else answer == reply


@pytest.mark.usefixtures("numeric_keys")
def test_there_is_one_routing_key_or_none_and_it_is_not_read(resp):
    assert resp.pipeline(["EVAL 'inc 1' 0", "EVAL 'inc 1' 1 anything"]) == ["1", "2"]
    for rest in ["1", "2 1 2", "0 1", "1 1 argument", "x 1"]:
        assert "one routing key" in resp.ask(f"EVAL 'inc 1' {rest}").text
    assert resp.ask("GET 1") == "2"


@pytest.mark.usefixtures("numeric_keys")
def test_a_stopped_guard_stops_only_its_own_eval(resp):
    commands = ["EVAL 'once 1;inc 2' 0", "EVAL 'once 1;inc 2' 0", "SET 1 9 NX", "SET 3 1",
                "EVAL 'atleast 3 1;inc 2' 0"]
    replies = ["1;1", "F;S", None, OK, "1;2"]
    assert resp.pipeline(commands) == replies
    assert resp.ask("DEL 1 2 3") == 3
    assert resp.transaction(commands) == replies
