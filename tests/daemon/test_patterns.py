"""sum, count, list, group, top and del."""

import pytest

from support.client import pairs

MAX = 2**63 - 1
WORD_MAX = 2**64 - 1
TREE = {"3-2": 1, "3-10-1": 2, "3-10-2-5": 4, "3-11-1": 8, "3-100": 16, f"3-{WORD_MAX}": 32,
        "4": 64}


@pytest.fixture
def tree(client):
    client.run_all(f"set {key} {value}" for key, value in reversed(TREE.items()))
    return client


def test_what_a_pattern_matches(tree):
    # Each value is one bit, so a total names the counters in it.
    totals = {"*": 127, "3": 63, "3-10": 6, "3-1": 0, "3-2": 1, "3-2-*": 0, "4-*": 0, "*-*": 63,
              "*-*-*": 14, "*-*-1": 10, "3-10..11": 14, "3-10..10": 6, "3-3..9": 0, "0..3-11": 8,
              f"3-100..{WORD_MAX}": 48, "3-*-2..9-5": 4, "03-010..0011-1": 10}
    for pattern, total in totals.items():
        matches = {key: value for key, value in TREE.items() if value & total}
        assert tree.ask(f"sum {pattern};count {pattern}") == f"{total};{len(matches)}", pattern
        assert list(pairs(tree.ask(f"list {pattern}")).items()) == list(matches.items()), pattern


def test_an_empty_store(client):
    assert client.ask("sum *;count *;list *;group * 1;top * 1;del *") == "0;0;N;N;N;0"


def test_list_resumes_after_any_key(tree):
    following = {"0": "3-2=1", "3": "3-2=1", "3-2": "3-10-1=2", "3-2-0": "3-10-1=2",
                 "3-10": "3-10-1=2", "3-10-2-5": "3-11-1=8", "3-50-1": "3-100=16",
                 f"3-{WORD_MAX}": "N", "9": "N"}
    assert {after: tree.ask(f"list 3 1 {after}") for after in following} == following


def test_group_leaves_out_shorter_keys(tree):
    assert tree.ask("group * 1;group 3 3;group 3-10 2;group 3 4;group 3 5") == \
        "3=63,4=64;1=10,2=4;10=6;5=4;N"


def test_top_ranks_by_total_then_by_level(client):
    client.ask("set 1-9 5;set 1-3-1 2;set 1-3-2 3;set 1-4 -7;set 1-5 0;set 1-6 6")
    assert client.ask("top 1 2;top 1 2 2") == "6=6,3=5,9=5,5=0,4=-7;6=6,3=5"


def test_top_shows_ten_by_default(client):
    client.run_all(f"set 1-{level} {level}" for level in range(1000))
    assert list(pairs(client.ask("top 1 2"))) == [str(level) for level in range(999, 989, -1)]


def test_totals_are_exact(client):
    client.ask(f"set 1-1-1 {MAX};set 1-1-2 {MAX};set 1-2-1 -{MAX};set 1-2-2 -{MAX};set 1-3-1 5")
    assert client.ask("sum 1;sum 1-1;sum 1-2;group 1 3;group 1 2;top 1 2 1;inc 2") == \
        "5;O;O;1=5,2=0;O;O;1"


def test_a_total_that_top_does_not_show_need_not_fit(client):
    client.ask(f"set 1-1-1 -{MAX};set 1-1-2 -{MAX};set 1-2-1 -5")
    assert client.ask("top 1 2 1;top 1 2 2") == "2=-5;O"


def test_del_takes_the_first_matches_in_key_order(tree):
    assert tree.ask("del 3-*-* 2;del 3-*-7;list 3-0..99") == "2;0;3-2=1,3-11-1=8"


def test_del_removes_branches_left_empty(tree):
    assert tree.ask("del 3-10-1;inc 3-10;del 3-10-2-5;inc 3-10") == "1;I;1;1"
    assert tree.ask("del 4;inc 4-1") == "1;1"


def test_del_survives_a_kill(daemon, tree):
    assert tree.ask("flush;del 3-10..11 2;del 4;inc 4-1") == "7;2;1;1"
    expected = tree.counters()
    assert daemon.kill_and_restart().connect().counters() == expected
