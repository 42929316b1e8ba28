"""One primary and its replicas: copies, the stream, and waiting for acknowledgements."""

import glob
import os
import random
import select
import socket
import threading
import time

import pytest

from redis_port.resp import Error, OK, PONG
from replication.node import PASSWORD, list_peers, start_set
from support import build, process
from support.wait import PATIENCE, wait_until


def fill(node, count, branch=1):
    with node.connect() as client:
        client.run_all(f"set {branch}-{key * 0x9E3779B97F4A7C15 % 2**64} {key}"
                       for key in range(count))


def has_reply(client):
    return bool(select.select([client.socket], [], [], 0)[0])


def offset(node):
    return int(node.info()["master_repl_offset"])


def send_unconfirmed(primary, request):
    """Returns a client whose write the primary has run. Its replicas must be frozen."""
    client = primary.connect()
    before = offset(primary)
    client.send(request + "\n")
    wait_until(lambda: offset(primary) > before, "the write to run")
    return client


def test_a_new_replica_gets_a_copy_and_then_the_stream(make_node, loner):
    fill(loner, 50_000)
    assert loner.ask('inc "old"-1;expire "old" 1000') == "1;1000"
    replica = make_node(of=loner).start()
    loner.wait_for_replicas(1)
    assert loner.ask('inc "new"-"name" 5') == "5"
    replica.wait_to_equal(loner)
    assert replica.ask('get "new"-"name";count 1') == "5;50000"
    assert 0 < int(replica.ask('ttl "old"')) <= 1000
    assert replica.set_aside() == []
    replica.kill_and_restart().wait_to_equal(loner)
    assert loner.stats()["full_copies_sent_total"] == 1


def test_the_watchdog_is_off_while_a_copy_is_loaded(make_node, loner, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(PATIENCE)
        replica = make_node(of=loner)
        replica.launch(NOTIFY_SOCKET=systemd.getsockname(), WATCHDOG_USEC="60000000")
        notices = (notice for notice in iter(lambda: systemd.recv(100), b"")
                   if notice != b"WATCHDOG=1")
        assert [next(notices) for _ in range(3)] == [
            b"READY=1", b"WATCHDOG_USEC=0", b"WATCHDOG_USEC=60000000"]
        assert replica.stats()["full_copies_loaded_total"] == 1


def test_a_replica_refuses_writes_and_applies_nothing(primary, replica):
    assert primary.ask("inc 1") == "1" and primary.redis("INCR a") == 1
    assert replica.ask("get 1;inc 1") == "ERO"
    assert replica.redis("INCR a").text.startswith("READONLY ")
    assert replica.redis(["EVAL", "return redis.call('INCR', 'a')", 0]).text.count("READONLY")
    assert replica.redis(["EVAL", "return redis.call('GET', 'a')", 0]) == "1"
    assert replica.ask("get 1;flush") == "1;2"


def test_a_replica_with_no_copy_answers_no_reads(make_node):
    replica = make_node(of=make_node()).start()
    assert replica.ask("get 1") == "EIN"
    assert replica.redis("GET a").text.startswith("LOADING ")
    assert replica.info()["slave_priority"] == "0"
    assert replica.redis("PING") == PONG


def test_random_requests_leave_the_replicas_equal(primary, replica, sibling):
    draw = random.Random(1)

    def command():
        key = "-".join(draw.choice(("1", "2", '"a"', f'"n{draw.randrange(40)}"'))
                       for _ in range(draw.randint(2, 3)))
        return draw.choices(
            (f"inc {key}", f"set {key} -7", f"del {key}", f"del *-{key}", f"expire {key} 1",
             f"keep {key}", f"once {key} 1", f"see {key} {draw.random() * 1e6:.0f}", "flush"),
            (600, 50, 100, 10, 100, 30, 100, 20, 0.3))[0]

    with primary.connect() as client:
        while client.stats()["expired_total"] < 300:
            client.pipeline(";".join(command() for _ in range(5)) for _ in range(20))
            replica.ask("count *;sum 1-*")
    wait_until(lambda: primary.stats()["deadlines"] == 0, "the last deadline")
    sibling.kill_and_restart()
    for node in replica, sibling:
        node.wait_to_equal(primary)
        assert node.stats()["full_copies_loaded_total"] == (node is replica)


def test_names_that_come_and_go_in_bulk_leave_the_replicas_equal(make_set):
    """The replicas free names and removed branches at other moments than the primary."""
    primary, replica, sibling = start_set(*make_set(3, "--script-time", 20))
    draw = random.Random(2)
    undone = "redis.call('INCR', 'a:' .. ARGV[1]) redis.call('DEL', 'b:1') while true do end"
    with primary.connect() as client, primary.connect_redis() as redis:
        for turn in range(8):
            keys = (f'1-"v{draw.randrange(30_000)}"-{key % 5}' for key in range(20_000))
            client.run_all(f"inc {key}" + f";expire {key} 1" * (turn % 2) for key in keys)
            client.pipeline(draw.sample([
                'del 1-*-2..3;inc 1-"v7"-2', 'del 1-"v1"* 3000;inc 1-"v12"-0', "del 1-*-4 5000",
                f'del 1-"v2".."v3";inc 2-"new{turn}"', "expire 1 1", "keep 1", "flush"], 4))
            redis.pipeline([f"HINCRBY h:{turn} f 1", f"PFADD p:{turn % 2} {turn}", "INCR b:1",
                            ["EVAL", undone, 0, turn], f"PEXPIRE h:{turn} 5",
                            "FLUSHDB" if turn == 5 else "DBSIZE"])
    wait_until(lambda: primary.stats()["deadlines"] == 0, "the last deadline")
    sibling.kill_and_restart()
    for node in replica, sibling:
        node.wait_to_equal(primary)
    assert primary.stats()["full_copies_sent_total"] == 2


def test_no_reader_of_a_replica_sees_half_a_request(primary, replica):
    request = ";".join(["inc 1-0 500"] + [f"dec 1-{key}" for key in range(1, 501)])
    with primary.connect() as writer, replica.connect() as reader:
        writing = threading.Thread(target=writer.pipeline, args=([request] * 400,))
        writing.start()
        while writing.is_alive():
            assert reader.ask("sum 1") == "0"
        assert reader.ask("get 1-0") == "200000"


def test_a_reply_and_other_readers_wait_for_the_replica(primary, replica, stop_clock):
    reader = primary.connect()
    with stop_clock(primary), replica.frozen():
        writer = send_unconfirmed(primary, "inc 1")
        requests = offset(primary)
        reader.send("get 1\n")
        for _ in range(20):
            assert primary.redis("PING") == PONG
        assert offset(primary) == requests and not has_reply(writer) and not has_reply(reader)
    assert writer.read_line() == reader.read_line() == "1"


def test_one_replica_of_two_is_enough(primary, replica, sibling):
    with replica.frozen():
        assert primary.ask("inc 1") == "1"
        assert sibling.ask("get 1") == "1"


def test_two_acknowledgements_can_be_asked_for(make_node, stop_clock):
    primary = make_node("--replica-acks", 2).start()
    replicas = [make_node(of=primary).start() for _ in range(2)]
    primary.wait_for_replicas(2)
    with stop_clock(primary), replicas[0].frozen():
        writer = send_unconfirmed(primary, "inc 1")
        wait_until(lambda: replicas[1].ask("get 1") == "1", "the other replica")
        assert primary.redis("PING") == PONG and not has_reply(writer)
    assert writer.read_line() == "1"


def test_with_no_acknowledgements_nothing_waits(make_node):
    primary = make_node("--replica-acks", 0).start()
    replica = make_node(of=primary).start()
    primary.wait_for_replicas(1)
    with replica.frozen():
        assert primary.ask("inc 1") == "1"
    replica.wait_to_equal(primary)


def test_a_primary_without_its_replica_gives_up_and_recovers(primary, replica, stop_clock):
    reader = primary.connect()
    with replica.frozen():
        with stop_clock(primary):
            writer = send_unconfirmed(primary, "inc 1")
            flusher = send_unconfirmed(primary, "inc 2;flush")
        assert reader.ask("get 1") == "1"
        assert writer.read_to_end() == flusher.read_to_end() == ""
        assert reader.ask("inc 3") == "EIN"
        assert primary.redis("INCR a").text.startswith("NOREPLICAS ")
        assert reader.stats()["lacks_replicas"] == 1
        assert primary.info()["accepts_writes"] == "0"
        assert "lacks its replicas" in primary.log()
    primary.wait_for_replicas(1)
    assert reader.ask("inc 3") == "1"


def test_a_restarted_primary_still_waits_until_it_is_told_to_go_alone(primary, replica):
    replica.stop()
    primary.kill_and_restart()
    assert primary.ask("inc 1") == "EIN"
    assert primary.ask("get 1") == "N"
    with primary.connect_redis() as sentinel:
        assert sentinel.transaction(["SLAVEOF NO ONE"]) == [OK]
    assert primary.ask("inc 1") == "EIN"
    primary.promote()
    assert primary.ask("inc 1") == "1"
    replica.start().wait_to_equal(primary)
    wait_until(lambda: primary.stats()["replica_acks"] == 1, "replies to wait again")


def test_the_option_holds_from_the_start(make_node):
    primary = make_node("--replica-acks", 1).start()
    assert primary.ask("inc 1") == "EIN"
    make_node(of=primary).start()
    primary.wait_for_replicas(1)
    assert primary.ask("inc 1") == "1"


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_restarts_of_either_side_need_no_full_copy(primary, replica, sibling, end):
    getattr(replica, end)()
    for branch in 1, 2:
        fill(primary, 30_000, branch)
        assert primary.ask("flush").isdigit()
    replica.start().wait_to_equal(primary)
    assert primary.ask("once 3 1") == "1"
    wait_until(lambda: primary.stats()["expired_total"] == 1, "a key to expire")
    if end == "kill":
        replica.stop()
        fill(primary, 1000, 4)
    getattr(primary, end)()
    primary.start()
    if end == "kill":
        replica.start()
    primary.wait_for_replicas(2)
    assert primary.ask("inc 3") == "1"
    replica.wait_to_equal(primary)
    assert primary.stats()["full_copies_sent_total"] == 0


def test_a_replica_whose_changes_are_gone_gets_a_full_copy(primary, replica, sibling):
    replica.stop()
    fill(primary, 1000)
    primary.restart()
    replica.start().wait_to_equal(primary)
    assert replica.stats()["full_copies_loaded_total"] == 1
    assert replica.set_aside() == []


def test_a_replica_whose_changes_were_damaged_gets_a_full_copy(primary, replica, sibling):
    replica.stop()
    fill(primary, 1000)
    journal, = primary.data_dir.glob("*.journal*")
    journal.write_bytes(b"")
    primary.wait_for_log("safe again")
    wait_until(lambda: primary.ask("inc 2") == "1", "a write")
    replica.start()
    wait_until(lambda: replica.stats()["full_copies_loaded_total"] == 1, "a full copy", 30)
    replica.wait_to_equal(primary)


def test_a_slow_replica_costs_the_primary_no_memory_and_no_copy(primary, replica, sibling):
    request = ";".join(f"set {'-'.join([str(2**60)] * 15)}-{key} 1" for key in range(50))
    with primary.connect() as client, replica.frozen():
        client.pipeline([request] * 300)
        before, start = primary.resident_bytes(), offset(primary)
        for _ in range(3):
            client.pipeline([request] * 2000)
            assert client.ask("flush").isdigit()
        assert offset(primary) - start > 32 << 20
        assert build.sanitized() or primary.resident_bytes() - before < 8 << 20
    replica.wait_to_equal(primary)
    assert replica.stats()["full_copies_loaded_total"] == 1


def test_old_journals_give_their_disk_space_back(primary, replica):
    def removed_journals():
        names = map(os.path.realpath, glob.glob(f"/proc/{primary.pid}/fd/*"))
        return sum(".journal" in name and name.endswith("(deleted)") for name in names)

    for count in range(1, 25):
        assert primary.ask("inc 1;flush") == f"{count};1"
    wait_until(lambda: 0 < removed_journals() <= 16, "the oldest journals to be closed")
    replica.wait_to_equal(primary)


def test_a_replica_hides_what_is_due_but_removes_only_by_the_stream(make_node, clock):
    clock.now_ms = round(time.time()) * 1000
    primary, replica = start_set(
        *list_peers(make_node(), make_node(binary=build.RIGGED, env=clock.env)))
    assert primary.ask("inc 1-1;inc 1-2;expire 1-1 1000") == "1;1;1000"
    assert primary.redis("SET a 1 EX 1000") == OK and replica.redis("GET a") == "1"
    clock.advance(2000)
    assert replica.ask("get 1-1;ttl 1-1;count 1;get 1-2") == "N;N;1;1"
    assert replica.redis("GET a") is None
    assert replica.redis(["EVAL", "return redis.call('EXISTS', 'a')", 0]) == 0
    assert primary.ask("keep 1-1") == "1"
    assert replica.ask("get 1-1;count 1") == "1;2"


def test_keys_expire_on_a_replica_whose_primary_has_gone(primary, replica):
    assert primary.ask("once 1 1;inc 2") == "1;1"
    primary.kill()
    wait_until(lambda: replica.ask("get 1;get 2") == "N;1", "the key to be hidden")


def test_a_mass_expiry_and_a_long_removal_reach_the_replica(primary, replica):
    with primary.connect() as client:
        client.run_all(f"once 1-{key}-{key % 9} 1" for key in range(100_000))
        client.run_all(f"inc 2-{key}-{key % 9}" for key in range(100_000))
        assert client.ask("del 2-*-3..8;inc 2-5-5").endswith(";1")
        wait_until(lambda: client.ask("count 1") == "0", "the keys to expire")
        assert client.ask("inc 1") == "1"
    replica.wait_to_equal(primary)


def test_a_replica_needs_the_password(make_node, loner):
    replica = make_node(of=loner)
    (replica.folder / "password").write_text("not-" + PASSWORD)
    replica.start().wait_for_log("WRONGPASS")
    assert loner.stats()["full_copies_sent_total"] == 0


def test_nonsense_on_a_link_ends_only_that_link(primary, replica):
    with primary.connect_redis() as client:
        assert client.ask("REPLICATE") == OK
        client.send(bytes(range(1, 200)))
        client.read_to_end()
    assert primary.ask("inc 1") == "1"


@pytest.mark.parametrize("options, complaint", [
    (["--replica-of", "127.0.0.1:1"], "needs --redis"),
    (["--replica-acks", "1"], "needs --redis"),
    (["--redis", "127.0.0.1:1", "--replica-of", "127.0.0.1:2", "--journal", "off"], "journal"),
    (["--redis", "127.0.0.1:1", "--replica-of", "localhost"], "HOST:PORT"),
    (["--redis", "127.0.0.1:1", "--replica-acks", "8"], "from 0 to 7"),
    (["--peers", "a:1,b:1"], "needs --redis"),
    (["--redis", "127.0.0.1:1", "--replica-of", "127.0.0.1:1"], "itself"),
    (["--redis", "127.0.0.1:1", "--peers", "a:1,b:1"], "--announce"),
    (["-l", "0.0.0.0", "--redis", "0.0.0.0:1", "--peers", "a:1,b:1"], "--announce"),
    (["--redis", "127.0.0.1:1", "--announce", "0.0.0.0:1"], "others reach"),
    (["--redis", "127.0.0.1:1", "--peers", "127.0.0.1:1"], "at least two"),
    (["--redis", "127.0.0.1:1", "--peers", "127.0.0.1:1,b"], "HOST:PORT"),
    (["--redis", "127.0.0.1:1", "--peers", "127.0.0.1:1,b:1,B:1"], "twice"),
    (["--redis", "127.0.0.1:1", "--peers", ",".join(f"a:{n}" for n in range(1, 10))], "at most 8"),
    (["--redis", "127.0.0.1:1", "--peers", "127.0.0.1:1,b:1", "--replica-acks", "2"], "only 1"),
])
def test_options_that_cannot_work_are_refused(options, complaint):
    done = process.run(build.DAEMON, "-t", *options)
    assert done.returncode == 1 and complaint in done.stderr


def test_replicaof_needs_the_journal_and_an_address(make_node):
    node = make_node("--journal", "off").start()
    assert "journal" in node.redis("REPLICAOF 127.0.0.1 1").text
    for words in ["a b", 1], ["localhost", 0], ["localhost", "1x"]:
        assert isinstance(node.redis(["REPLICAOF", *words]), Error)
    assert node.ask("inc 1") == "1"
