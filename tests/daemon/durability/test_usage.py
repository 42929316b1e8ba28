"""memcounter-tool usage: which branches hold the counters and the memory."""

import uuid

import pytest

from durability.files import tool


def usage(daemon, depth):
    """{branch: (bytes, counters, deadlines)}, in the order printed."""
    result = tool("usage", daemon.data_file, depth)
    assert (result.returncode, result.stderr) == (0, "")
    head, *rows = (line.split(maxsplit=3) for line in result.stdout.splitlines())
    assert head == ["bytes", "counters", "deadlines", "branch"]
    return {row[3]: tuple(map(int, row[:3])) for row in rows}


def test_the_branch_with_the_most_memory_comes_first(daemon, client):
    client.run_all(f"inc 5-{i % 2}-{i // 2}" for i in range(40_000))
    client.run_all(f'once "rate\\x0alimit"-"{uuid.UUID(int=i)}" 1000' for i in range(10_000))
    client.ask("inc 7")
    daemon.restart()
    table = usage(daemon, 1)
    assert [(branch, *row[1:]) for branch, row in table.items()] == [
        ('"rate\\x0alimit"', 10_000, 10_000), ("5", 40_000, 0), ("7", 1, 0),
        ("(all)", 50_001, 10_000)]
    total = table.pop("(all)")[0]
    assert total == pytest.approx(daemon.connect().stats()["memory_bytes"], rel=0.1)
    assert total == pytest.approx(sum(row[0] for row in table.values()), rel=0.1)

    table = usage(daemon, 2)
    assert (table["5-0"][1], table["5-1"][1], table["(9983 others)"][1]) == (20_000, 20_000, 9983)


def test_an_index_counts_for_its_branch(daemon, client):
    client.run_all(f"inc {root}-{i}" for root in (1, 2) for i in range(20_000))
    client.ask("index 2")
    table = usage(daemon.restart(), 1)
    assert table["2"][0] > table["1"][0] + 2 * 20_000


def test_an_empty_store(daemon):
    assert [row[1:] for row in usage(daemon, 1).values()] == [(0, 0)]


@pytest.mark.parametrize("depth", ["0", "17", "x", "", "-1"])
def test_a_bad_depth(daemon, depth):
    result = tool("usage", daemon.data_file, depth)
    assert result.returncode == 1 and "from 1 to 16" in result.stderr
