"""Clients that do not read, trickle, flood, vanish or die, while another is served."""

import ctypes
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from durability.rig import Call, Rig
from service.outside import SMALL_QUARANTINE, MB, assert_growth_below, assert_idle, descriptors
from service.peers import fill, reset, send_until_blocked
from support import build
from support.wait import wait_until

IP_MINTTL = 21
SYS_PIDFD_GETFD = 438


def wait_for_connections(client, count):
    wait_until(lambda: client.stats()["connections"] == count, f"{count} connections", 30)


@pytest.mark.parametrize("port, line", [
    ("address", b"list 5 20\n"), ("redis", b"ECHO " + b"x" * 500 + b"\r\n")],
    ids=["native", "redis"])
def test_one_that_never_reads_holds_bounded_memory(make_full_daemon, watch, port, line):
    daemon = make_full_daemon()
    bystander = watch(daemon)
    fill(daemon.connect(), 20)
    before = daemon.resident_bytes()
    send_until_blocked(daemon.connect(getattr(daemon, port)), line, bystander)
    assert_idle(daemon, bystander)
    assert_growth_below(daemon, before, 40 * MB)


def test_one_that_flushes_and_never_reads_holds_bounded_memory(daemon, client):
    fill(client, 50_000)
    listing = client.ask("list 5")
    before = daemon.resident_bytes()
    deaf = daemon.connect()
    deaf.send("list 5;flush\n" * 200)
    # Flushes take turns, so this leaves it the time for 150 of its own.
    assert client.pipeline(["flush"] * 150) == ["50000"] * 150
    assert client.stats()["flushes_total"] < 150 + 100
    assert_growth_below(daemon, before, 40 * MB)
    assert all(deaf.read_line() == listing + ";50000" for _ in range(200))


def test_one_that_reads_late_gets_every_reply(daemon, client, watch):
    fill(client, 20)
    request = "list 5" + " " + "0" * 200 + "20"
    reply = client.ask(request)
    count = send_until_blocked(client, request.encode() + b"\n", watch(daemon))
    client.finish_sending()
    assert all(client.read_line() == reply for _ in range(count))
    assert client.read_to_end() == ""


def test_many_that_never_read_share_one_bound(make_daemon, watch):
    daemon = make_daemon(env=SMALL_QUARANTINE).start()
    client = daemon.connect()
    bystander = watch(daemon)
    fill(client, 1000)
    before = daemon.resident_bytes()
    for _ in range(40):
        daemon.connect().send("list 5\n" * 2000)

    def has_settled():
        commands = client.stats()["commands_total"] - bystander.count
        bystander.is_served()
        return client.stats()["commands_total"] - bystander.count <= commands + 2

    wait_until(has_settled, "the daemon to stop answering them")
    assert_growth_below(daemon, before, 128 * MB)
    assert len(client.counters("5")) == 1000


@pytest.mark.parametrize("port, text, reply", [
    ("address", "inc 1-2 30;get 1-2\r\n", "30;30"),
    ("redis", "*2\r\n$4\r\nINCR\r\n$1\r\n1\r\n", ":1\r")], ids=["native", "redis"])
def test_one_that_sends_a_byte_at_a_time(make_full_daemon, watch, port, text, reply):
    daemon = make_full_daemon()
    bystander = watch(daemon)
    client = daemon.connect(getattr(daemon, port))
    for byte in text:
        assert daemon.ask("count 1") == "0"
        client.send(byte)
        bystander.is_served(1)
    assert client.read_line() == reply


@pytest.mark.parametrize("block", [
    b"inc 1\n" * 10_000, b"\n" * 60_000, b"x" * 60_000, b"top 5 2\n" * 1000, b"flush\n" * 1000],
    ids=["requests", "errors", "endless line", "scans", "flushes"])
def test_one_that_floods(daemon, client, watch, block):
    fill(client, 20_000)
    bystander = watch(daemon)
    before = daemon.resident_bytes()
    done = threading.Event()

    def repeat(action):
        try:
            while not done.is_set():
                action()
        except OSError:
            assert done.is_set()

    with ThreadPoolExecutor(2) as pool:
        flood = [pool.submit(repeat, lambda: client.send(block)),
                 pool.submit(repeat, lambda: client.socket.recv(MB))]
        try:
            bystander.is_served(50)
            assert daemon.ask("flush").isdigit()
        finally:
            done.set()
            client.socket.shutdown(socket.SHUT_RDWR)
        for job in flood:
            job.result()
    reset(client)
    assert_growth_below(daemon, before, 40 * MB)


def test_one_that_vanishes_in_the_middle_of_a_reply(daemon, client, watch):
    watch(daemon)
    fill(client, 50_000)
    for _ in range(3):
        leaver = daemon.connect()
        leaver.send("list 5\n" * 100)
        assert leaver.socket.recv(2) == b"5-"
        reset(leaver)
    wait_for_connections(client, 2)


@pytest.mark.parametrize("leave", [reset, lambda client: client.close()], ids=["reset", "close"])
def test_one_that_vanishes_in_the_middle_of_its_flush(make_daemon, watch, tmp_path, leave):
    rig = Rig(tmp_path)
    daemon = make_daemon(binary=build.RIGGED, env=rig.env).start()
    bystander = watch(daemon)
    leaver, waiter = daemon.connect(), daemon.connect()
    with rig.holding(Call.RENAME):
        leaver.send("inc 1;flush\n")
        rig.wait_until_held()
        waiter.send("flush\n")
        leave(leaver)
        leave(waiter)
        assert_idle(daemon, bystander)
        newcomer = daemon.connect()
        assert newcomer.stats()["flush_running"] == 1
    wait_for_connections(newcomer, 2)
    assert newcomer.ask("get 1;flush") == "1;2"
    assert newcomer.stats()["flush_failures_total"] == 0


def fall_silent(client):
    """No packet has so high a TTL, so the socket ignores all, as a host without power does."""
    client.socket.setsockopt(socket.IPPROTO_IP, IP_MINTTL, 255)


def daemons_end(daemon, client):
    """A copy of the daemon's socket for this client."""
    pid_fd = os.pidfd_open(daemon.pid)
    try:
        for number in descriptors(daemon):
            if os.readlink(f"/proc/{daemon.pid}/fd/{number}").startswith("socket:"):
                end = socket.socket(
                    fileno=ctypes.CDLL(None).syscall(SYS_PIDFD_GETFD, pid_fd, int(number), 0))
                if (not end.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)
                        and end.getpeername() == client.socket.getsockname()):
                    return end
                end.close()
    finally:
        os.close(pid_fd)


def test_dead_peers_give_their_places_back(make_daemon, watch):
    """The daemon's own timers are checked, and then shortened so as not to wait for them."""
    daemon = make_daemon("-c", 4).start()
    watch(daemon)
    alive, dead, dead_in_a_reply = (daemon.connect() for _ in range(3))
    fill(dead_in_a_reply, 10_000)
    assert daemon.connect().read_line() == "EIN"
    timers = (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT)
    for client in (alive, dead):
        with daemons_end(daemon, client) as end:
            idle, interval, count = (end.getsockopt(socket.IPPROTO_TCP, name) for name in timers)
            assert idle + interval * count == 90
            for name in timers:
                end.setsockopt(socket.IPPROTO_TCP, name, 1)
    with daemons_end(daemon, dead_in_a_reply) as end:
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000)
    fall_silent(dead)
    fall_silent(dead_in_a_reply)
    dead_in_a_reply.send("list 5\n" * 200)

    def is_room_for_two():
        with daemon.connect() as first, daemon.connect() as second:
            return (first.ask("get 1"), second.ask("get 1")) == ("N", "N")

    wait_until(is_room_for_two, "the dead to be dropped", 30)
    assert alive.ask("get 1") == "N"
