"""Long reads move to child processes, see one instant, and hold up nobody."""

import os
import select
import signal

import pytest

from durability.rig import Call, Rig
from redis_port.resp import PONG, Resp
from service.outside import children
from service.peers import reset
from support import build, process
from support.client import pairs
from support.wait import in_parallel, wait_until

KEYS = 100_000
SUMS = "sum 1-*-1..2;" * 100  # far more than a slice on any machine
ANSWERS = f"{KEYS};" * 100
ENDLESS = "top 1 2 1;" * 6000  # outlasts a test


def filled(daemon):
    daemon.connect().run_all((f"inc 1-{level}-1" for level in range(KEYS)), per_request=2000)
    return daemon


@pytest.fixture
def daemon(make_daemon, reserve_port):
    redis = ("127.0.0.1", reserve_port())
    daemon = make_daemon("--redis", "%s:%d" % redis)
    daemon.redis = redis
    return filled(daemon.start())


def has_reply(client):
    return bool(select.select([client.socket], [], [], 0)[0])


def await_children(client, count):
    wait_until(lambda: client.stats()["query_processes"] == count, f"{count} children")


def start(daemon, request):
    client = daemon.connect()
    client.send(request + "\n")
    return client


def test_others_are_answered_before_an_endless_read(daemon, client):
    reader = start(daemon, "get 2\n" + ENDLESS)
    assert reader.read_line() == "N"
    await_children(client, 1)
    assert client.ask("inc 2") == "1"
    assert client.ask(SUMS) == ANSWERS
    assert not has_reply(reader)


def test_reads_that_share_a_child_with_an_endless_one_are_answered(daemon):
    clients = [daemon.connect() for _ in range(30)]
    assert {client.ask("get 2") for client in clients} == {"N"}
    with daemon.frozen():
        for number, client in enumerate(clients):
            client.send((ENDLESS if number in (5, 15) else f"echo {number};{SUMS}") + "\n")
    for number, client in enumerate(clients):
        if number not in (5, 15):
            assert client.read_line() == f"{number};{ANSWERS}"


def test_a_long_read_sees_one_instant_while_counters_move(daemon):
    done = []

    def work(number):
        client = daemon.connect()
        while number == 0 and not done:
            client.ask(f"dec 1-0-1;inc 1-{KEYS - 1}-1")
        if number == 1:
            try:
                assert client.pipeline([SUMS] * 5) == [ANSWERS] * 5
            finally:
                done.append(True)

    in_parallel(2, work)
    assert daemon.connect().stats()["query_forks_total"] >= 5


def test_replies_keep_their_order_and_each_request_counts_once(client):
    before = client.stats()["requests_total"]
    assert client.pipeline(["inc 2", SUMS + "get 2", "inc 2", SUMS + "inc 2", "get 2"]) == \
        ["1", ANSWERS + "1", "2", ANSWERS + "3", "3"]
    assert client.stats()["requests_total"] == before + 6


def test_the_writes_around_long_scans_are_made_once(daemon, client):
    request = f"inc 2;{SUMS}inc 1-0-1;sum 1;below 2 5;inc 2;below 2 2;inc 3"
    assert client.ask(request) == f"1;{ANSWERS}2;{KEYS + 1};1;2;F;S"
    assert client.stats()["query_forks_total"] == 0
    assert daemon.kill_and_restart().ask("get 1-0-1;get 2;get 3") == "2;2;N"


def test_no_write_is_made_after_a_list_of_too_many_new_names(client):
    key = "9" + f'-"{"x" * 1024}"' * 15
    fields = client.ask(f"{SUMS}inc {key};{'list 9 1;' * 2300}inc 6").split(";")
    assert "B" in fields
    assert (fields[-1], client.ask("get 6")) == ("S", "N")


@pytest.mark.parametrize("limit", ["", f" {KEYS}"])
def test_a_full_page_can_be_drained(client, limit):
    shown, deleted, left = client.ask(f"list 1{limit};del 1{limit};count 1").split(";")
    assert list(pairs(shown)) == [f"1-{level}-1" for level in range(KEYS)]
    assert (deleted, left, client.ask("count 1")) == (str(KEYS), "0", "0")


def test_children_are_capped_and_every_reader_is_answered(daemon, client):
    readers = [start(daemon, SUMS) for _ in range(30)]
    while not all(map(has_reply, readers)):
        assert client.stats()["query_processes"] <= 4
    assert {reader.read_line() for reader in readers} == {ANSWERS}


def test_hundreds_of_scans_do_not_add_up_before_an_increment(daemon, client):
    crowd = [daemon.connect() for _ in range(200)]
    assert {member.ask("get 2") for member in [*crowd, client]} == {"N"}
    with daemon.frozen():
        for member in crowd:
            member.send("inc 2;" + "sum 1-*-1..2;" * 10 + "\n")  # about a turn, on a fast machine
        client.send("inc 2\n")
    assert int(client.read_line()) < 50
    assert {member.read_line().partition(";")[2] for member in crowd} == {f"{KEYS};" * 10}


def test_hundreds_of_big_batches_do_not_add_up_before_an_increment(daemon, client):
    crowd = [daemon.connect() for _ in range(200)]
    assert {member.ask("get 2") for member in [*crowd, client]} == {"N"}
    with daemon.frozen():
        for member in crowd:
            member.send("inc 3;" * 5000 + "inc 2\n")
        client.send("inc 2\n")
    assert int(client.read_line()) < 50
    assert {member.read_line().count(";") for member in crowd} == {5000}


@pytest.mark.parametrize("writes", [[], ["INCR 2"]])
def test_a_long_transaction_moves_only_if_it_does_not_write(daemon, writes):
    with Resp(daemon.redis) as client:
        replies = client.transaction([*writes, ["EVAL", SUMS, 0]])
        assert replies == [1] * len(writes) + [ANSWERS]
        assert client.ask("PING") == PONG
    assert daemon.connect().stats()["query_forks_total"] == 1 - len(writes)


def test_one_that_has_stopped_sending_gets_its_answer(client):
    client.send(SUMS + "\nget")
    client.finish_sending()
    assert client.read_to_end() == ANSWERS + "\nEBS 3\n"


def test_a_child_ends_when_its_client_has_gone(daemon, client):
    reader = start(daemon, ENDLESS)
    await_children(client, 1)
    os.kill(*children(daemon), signal.SIGSTOP)  # so that it cannot just finish
    reset(reader)
    wait_until(lambda: not children(daemon), "the child to end")


def test_a_child_holds_only_its_pipe_and_dies_with_the_daemon(daemon, client):
    start(daemon, ENDLESS)
    await_children(client, 1)
    child, = children(daemon)
    wait_until(lambda: len(os.listdir(f"/proc/{child}/fd")) == 4, "the descriptors to close")
    os.kill(child, signal.SIGSTOP)
    daemon.kill()
    wait_until(lambda: not process.is_alive(child), "the child to die")


def test_a_stop_does_not_wait_for_an_endless_read(daemon, client):
    reader = start(daemon, ENDLESS)
    await_children(client, 1)
    daemon.stop()
    assert reader.read_to_end() == ""


def test_a_read_whose_child_is_killed_is_refused(daemon, client):
    reader = start(daemon, ENDLESS + "\nget 1-0-1")
    await_children(client, 1)
    os.kill(*children(daemon), signal.SIGKILL)
    assert (reader.read_line(), reader.read_line()) == ("EIN", "1")
    assert "the process for a long query died" in daemon.log()


@pytest.fixture
def rig(tmp_path):
    """With the real steady clock, without which no request would be long."""
    rig = Rig(tmp_path)
    del rig.env["MCR_RIG_STEADY"]
    return rig


def test_with_no_process_to_be_had_the_daemon_scans(make_daemon, rig):
    daemon = filled(make_daemon(binary=build.RIGGED, env=rig.env).start())
    with rig.failing(Call.FORK):
        for request in ("list 1", "inc 2;list 1"):
            assert daemon.ask(request).count("=") == KEYS
    assert daemon.ask("get 2") == "1"
    assert "cannot start a process for a long query" in daemon.log()


def test_a_read_may_take_a_minute_but_not_for_ever(make_daemon, tmp_path):
    rig = Rig(tmp_path)
    daemon = filled(make_daemon(binary=build.RIGGED, env=rig.env).start())
    reader = start(daemon, ENDLESS)
    wait_until(lambda: rig.let_pass(0.001) or children(daemon), "a child")
    rig.let_pass(61)
    assert daemon.ask("inc 2") == "1"
    assert not has_reply(reader)
    wait_until(lambda: rig.let_pass(60) or has_reply(reader), "the read to give up")
    assert reader.read_line().endswith(";S;")
    assert "slow request from 127.0.0.1:" in wait_until(
        lambda: "slow request" in daemon.log() and daemon.log(), "the log line")
    assert ": top 1 2 1;top 1 2 1;" in daemon.log()
