"""A bad line gets its error and position, changes nothing, and the next line works."""

import pytest

from support import build

LINE_MAX = 65536
DEEPEST = "-".join("1" * 16)

# The fault is at the byte after the ^.
FAULTS = {
    "EBC": ["^", "^;", "^ get 1", "^Get 1", "^gEt 1", "^ge 1", "^gets 1", "^flushx", "^1", "^\0",
            "^\xef\xbb\xbfget 1", "get 1;^;", "get 1;^ ", "get 1;^echo 1", "get 1;^\r;", "^\r"],
    "ECS": ["get^", "set^;", "inc^1", "dec^\t1", "get^X 1", "sum^*", "count^", "list^",
            "group^", "top^", "del^", "atleast^", "below^", "once^", "expire^", "ttl^", "keep^\r"],
    "EBS": ["get ^", "get ^;", "get ^ 1", "get ^-1", "get 1-^-1", "get 1^x", "get 1^ ", "get 1^\0",
            "get 1^\r\r", "get 1^,2", "get ^*", "get 1^..2", "get ^18446744073709551616",
            "get 1-^" + "9" * 400, "set 1 ^", "set 1 ^ 1", "set 1 -^-1", "set 1 1^-", "set 1 1^ 1",
            "set 1 0^x10", "set 1 ^9223372036854775808", "inc 1 ^-9223372036854775809",
            "dec 1 ^18446744073709551617", "flush^ ", "flush^1", "stats^ 1",
            "sum 1-^", "sum *^*", "sum *^1", "sum 1^*", "sum *^..2", "sum 1..^", "sum 1..^*",
            "sum ^..1", "sum 1.^2",
            "sum 2..^1", "sum 1..2^..3", "sum 1..^18446744073709551616", "sum 1^ 1",
            "list 1 ^0", "list 1 ^100001", "list 1 ^-1", "list 1 1 ^*", "list 1 1 1^ 1",
            "group 1^", "group 1 ^0", "group 1 ^17", "group 1 1^ 1", "top 1^;", "top 1 1 ^0",
            "top 1 1 ^100001", "del 1 ^0", "del 1 ^100001", "del 1 1^ 1",
            "atleast 1^", "below 1^;", "max ^* 1", "once 1 ^0", "once 1 ^4294967296",
            "expire 1^", "expire 1 ^0", "expire 1 ^-1", "expire 1 ^4294967296", "expire 1-^* 5",
            "ttl 1^ 1", "keep ^*", "get 1^x;nonsense"],
    "EIS": [f"get {DEEPEST}^-1", f"inc {DEEPEST}^-", f"sum {DEEPEST}^-*",
            f"list 1 1 {DEEPEST}^-1"],
}


@pytest.mark.parametrize("before", ["", "inc 9;"])
@pytest.mark.parametrize("code", FAULTS)
def test_error_and_position(client, code, before):
    for fault in FAULTS[code]:
        marked = before + fault
        if marked.replace("^", "").rstrip("\r") == "inc 9;":
            continue  # a final `;` is no fault
        assert client.ask(marked.replace("^", "")) == f"{code} {marked.index('^')}", marked
        assert client.ask("count *") == "0", marked


def test_faults_of_echo(client):
    assert client.pipeline(["echo", "echo -1", "echo 18446744073709551616", "echo 1 2"]) == \
        ["ECS 4", "EBS 5", "EBS 5", "EBS 6"]


def test_the_largest_arguments_are_accepted(client):
    assert client.ask("once 1 4294967295;list 1 100000;top 1 16 100000;del 1 100000") == "1;1=1;N;1"


def test_every_stray_byte_is_refused(client):
    strays = [chr(byte) for byte in range(256) if chr(byte) not in "0123456789 -;\n"]
    assert client.pipeline(f"inc 1{stray}2" for stray in strays) == ["EBS 5"] * len(strays)


def test_an_error_at_the_end_of_a_long_request_applies_nothing(daemon, client):
    good = "inc 1;flush;" + "inc 2;" * 10_000
    assert client.ask(good + "inc") == f"ECS {len(good) + 3}"
    assert client.ask("count *") == "0"
    assert client.stats()["flushes_total"] == 0


def padded(length):
    return "inc " + "1".rjust(length - 4, "0")


def test_the_longest_line_counts_its_line_ending(client):
    assert client.ask(padded(LINE_MAX - 1)) == "1"
    assert client.ask(padded(LINE_MAX)) == f"ETL {LINE_MAX}"
    assert client.ask(padded(LINE_MAX - 2) + "\r") == "2"
    assert client.ask(padded(LINE_MAX - 1) + "\r") == f"ETL {LINE_MAX}"
    assert client.ask("get 1") == "2"


@pytest.mark.parametrize("length", [LINE_MAX, LINE_MAX + 1, 2 * LINE_MAX, 3 * LINE_MAX - 1])
def test_no_part_of_a_long_line_runs(client, length):
    assert client.pipeline(["inc 1", "x" * length + "inc 2", "inc 1;get 2"]) == \
        ["1", f"ETL {LINE_MAX}", "2;N"]


def test_an_endless_line_is_discarded_as_it_comes(daemon, client):
    before = daemon.peak_resident_bytes()
    for _ in range(100):
        client.send(b"inc 1;" * 100_000)
    assert client.ask("") == f"ETL {LINE_MAX}"
    assert client.ask("get 1") == "N"
    assert build.sanitized() or daemon.peak_resident_bytes() - before < 5_000_000
