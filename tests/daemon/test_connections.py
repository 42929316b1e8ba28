"""Requests and replies, however the bytes travel."""

import resource

import pytest

from support import build
from support.wait import in_parallel, wait_until


def test_requests_split_at_every_byte(daemon, client):
    stream = "set 12-34 -56;inc 12-34 6;\r\nbad\nsum 12-3..40\n"
    other = daemon.connect()
    for cut in range(1, len(stream)):
        client.send(stream[:cut])
        assert other.ask("echo 1") == "1"  # the daemon has now had a turn to read the first part
        client.send(stream[cut:])
        assert [client.read_line() for _ in range(3)] == ["-56;-50;", "EBC 0", "-50"]


def test_half_sent_requests_of_many_clients_do_not_mix(daemon):
    lines = {daemon.connect(): f"inc {number}-7 {number}\n" for number in range(100, 120)}
    for at in range(len("inc 100-7 100\n")):
        for client, line in lines.items():
            client.send(line[at])
        assert daemon.ask("echo 1") == "1"
    assert [int(client.read_line()) for client in lines] == list(range(100, 120))


def test_nothing_runs_before_its_newline(daemon, client):
    client.send("inc 1;inc 1;\r")
    assert daemon.ask("get 1") == "N"
    assert client.ask("") == "1;2;"


def test_pipelined_replies_keep_their_order(client):
    requests = [f"echo {number};inc 1" if number % 7 else "?" for number in range(50_000)]
    assert client.pipeline(requests) == [
        f"{number};{number - number // 7}" if number % 7 else "EBC 0" for number in range(50_000)]


def test_the_most_commands_that_fit_in_a_line(client):
    count = 65536 // len("inc 1;")
    assert client.ask("inc 1;" * count) == "".join(f"{value + 1};" for value in range(count))


def test_a_reply_longer_than_any_buffer_is_whole(client):
    client.ask(f"set 1 {-2**63}")
    assert client.pipeline(["get 1;" * 10_000] * 40) == [f"{-2**63};" * 10_000] * 40


def test_every_reply_follows_a_half_close(client):
    client.send("inc 1\nflush\nbad\ninc 1;flush\ninc 1\n")
    client.finish_sending()
    assert client.read_to_end() == "1\n1\nEBC 0\n2;1\n3\n"


def test_megabytes_of_replies_follow_a_half_close(client):
    client.run_all(f"inc 1-{level}" for level in range(20_000))
    page = client.ask("list 1")
    client.send("list 1\n" * 100)
    client.finish_sending()
    assert client.read_to_end().splitlines() == [page] * 100


@pytest.mark.parametrize("rest, reply", [
    ("", ""), ("i", "EBS 1\n"), ("inc 1\r", "EBS 6\n"), ("inc 1;" * 20_000, "ETL 65536\n")],
    ids=["none", "a letter", "a CR", "too long"])
def test_half_a_line_at_the_end_gets_an_error(daemon, client, rest, reply):
    client.send(rest)
    client.finish_sending()
    assert client.read_to_end() == reply
    assert daemon.ask("get 1") == "N"


def test_bytes_after_the_last_newline_never_run(daemon, client):
    client.send("inc 1\ninc 1 10")
    client.finish_sending()
    assert client.read_to_end() == "1\nEBS 8\n"
    assert daemon.ask("get 1") == "1"


def test_a_new_connection_inherits_nothing_from_the_last(make_daemon):
    daemon = make_daemon("-c", 1).start()
    for leftover in ("inc 1", "x" * 70_000):
        with daemon.connect() as client:
            assert client.ask("get 1") == "N"
            client.send(leftover)
            client.finish_sending()
            client.read_to_end()
    assert daemon.ask("get 1") == "N"


@pytest.mark.parametrize("line", ["POST / HTTP/1.1", "GET /x?y HTTP/1.0", "PRI * HTTP/2.0",
                                  "inc 2; HTTP/2", "Host: localhost", "hOST:x"])
@pytest.mark.parametrize("ending", ["\r\n", "\n"])
def test_http_closes_the_connection(daemon, client, line, ending):
    assert client.ask("inc 1") == "1"
    client.send(line + ending + "inc 2\n")
    assert client.read_to_end() == ""
    assert daemon.ask("list *") == "1=1"


def test_a_post_whose_first_line_is_too_long_still_runs_nothing(daemon, client):
    client.send(f"POST /{'x' * 70_000} HTTP/1.1\r\nHost: localhost\r\n\r\ninc 2\n")
    assert client.read_to_end() in ("", "ETL 65536\n")
    assert daemon.ask("get 2") == "N"


def test_lines_that_only_resemble_http_get_an_error(client):
    assert client.pipeline(["get 1 HTTP/", "get HTTP/1.1 x", "Hosts: x", " Host: x", "inc 1"]) == \
        ["EBS 5", "EBS 4", "EBC 0", "EBC 0", "1"]


def test_ten_thousand_idle_connections_take_under_30_mb(make_daemon):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    daemon = make_daemon("-c", 10_001).start()
    clients = [daemon.connect() for _ in range(10_000)]

    def use(share):
        """Each has needed buffers, for half a line and for a long reply, before it idles."""
        for client in clients[share::2]:
            client.send("get 1\n" + "get 1;" * 600)
            assert client.read_line() == "N"
            assert client.ask("") == "N;" * 600

    in_parallel(2, use)
    observer = daemon.connect()
    wait_until(lambda: observer.stats()["connections"] == 10_001, "all to be connected")
    assert build.sanitized() or daemon.resident_bytes() < 30_000_000
