"""How long a name lives, what it costs, and paging through names."""

import random
import uuid

import pytest

from support.client import pairs
from support.daemon import Daemon
from support.wait import wait_until


@pytest.fixture
def daemon(timed_daemon):
    return timed_daemon


def names(client):
    return client.stats()["names"]


def uuids(count, seed=0):
    rng = random.Random(seed)
    return [str(uuid.UUID(int=rng.getrandbits(128))) for _ in range(count)]


def test_a_name_is_stored_once_and_goes_with_its_last_key(client):
    assert client.ask('inc "a"-"a";inc "b"-"a";inc 1-"b"') == "1;1;1" and names(client) == 2
    assert client.ask('del "a"') == "1" and names(client) == 2
    assert client.ask('del "b"') == "1" and names(client) == 1
    assert client.ask('list *;del *;list *') == '1-"b"=1;1;N' and names(client) == 0


def test_reads_and_refused_writes_store_no_name(client):
    client.ask("set 1 9223372036854775807")
    client.ask('get "a";ttl "b";keep "c";expire "d" 5;sum "e"-"f"*')
    client.ask('del "g";rank * 1 "h";below "i" 1')
    client.ask('inc 1-"j";see 1 "k";rate "l" 1 1 2;inc "m"')
    assert client.ask('inc "n";bad').startswith("EBC")
    assert names(client) == 0
    assert client.ask('see 2 "member"') == "1" and names(client) == 1  # the sketch's own mark


@pytest.mark.parametrize("removal", ['del "usage"', 'del "usage"-""*', "del *-*", None])
def test_all_memory_comes_back(client, clock, removal):
    empty = client.stats()["memory_bytes"]
    client.run_all(f'inc "usage"-"{name}";expire "usage"-"{name}" 60' for name in uuids(30_000))
    assert names(client) == 30_001 and 16 < client.stats()["memory_bytes"] / 30_000 < 40
    if removal:
        assert client.ask(removal) == "30000"
    else:
        clock.advance(60)
    wait_until(lambda: client.stats()["memory_bytes"] == empty, "the names to go")
    assert names(client) == 0


def test_a_limiter_with_ever_new_names_holds_level_memory(client, clock):
    sizes = []
    for minute in range(12):
        client.run_all(f'once "rl"-"{name}" 90' for name in uuids(10_000, minute))
        clock.advance(60)
        wait_until(lambda: names(client) == 10_001, "the last minute's names to go")
        sizes.append(client.stats()["memory_bytes"])
    assert max(sizes[6:]) < 1.15 * max(sizes[:6])


def test_names_count_towards_max_memory(make_daemon):
    client = make_daemon("--max-memory", 1).start().connect()
    replies = client.pipeline(f'inc 1-"{number:01000}"' for number in range(2000))
    assert 800 < replies.count("1") < 1100 and replies[-1] == "EIN"
    assert names(client) == replies.count("1")
    assert client.ask(f'inc 1-"{0:01000}"') == "2"


def test_many_names_do_not_widen_the_column_of_a_few(make_daemon):
    def cost_of_views(unrelated):
        client = make_daemon().start().connect()
        client.run_all(f'inc "views"-{post}-"mobile"' for post in range(1000))
        client.run_all(f'inc "seen"-1-"{name}"' for name in uuids(unrelated))
        before = client.stats()["memory_bytes"]
        client.run_all(f'inc "views"-{post}-"{device}"' for post in range(30_000)
                       for device in ("mobile", "desktop", "tablet"))
        return client.stats()["memory_bytes"] - before

    assert cost_of_views(100_000) < 1.05 * cost_of_views(1000)


def test_the_longest_names_in_the_deepest_key(daemon, client):
    key = "-".join('"%s"' % (f"\\x{level:02x}" * 1000 + "x" * 24) for level in range(16))
    assert client.ask(f"inc {key}") == "1"
    assert daemon.kill_and_restart().ask("list *") == f"{key}=1"
    assert daemon.restart().ask(f"get {key}") == "1"
    assert daemon.ask('inc 1-"%s"' % ("x" * 1025)) == "EBS 6"


@pytest.mark.parametrize("page", [1, 7, 30_000], ids=["one", "few", "in a child"])
def test_paging_shows_each_lasting_key_once_while_page_ends_go_and_return(client, page):
    rng = random.Random(page)
    lasting = {f'1-"{name}"' for name in uuids(min(60 * page, 100_000))}
    client.run_all(f"inc {key}" for key in lasting)
    shown, after = [], ""
    while found := list(pairs(client.ask(f"list 1 {page}{after}"))):
        shown += found
        after = " " + found[-1]
        lasting.discard(found[-1])
        client.ask(f'del {found[-1]};inc 2-"{rng.random()}"')
        if rng.random() < 0.5:
            client.ask(f"inc {found[-1]}")
    assert len(shown) == len(set(shown)) and lasting <= set(shown)


@pytest.mark.parametrize("end", [Daemon.stop, Daemon.kill])
def test_a_list_that_cannot_place_its_start_says_so(daemon, client, end):
    client.ask('inc "p"-"a";inc "p"-"b";inc "p"-"c";inc "q"-1;inc "q"-2')
    assert client.ask('list "p" 5 "p"-"b";list "p" 5 "p"-"x"') == '"p"-"c"=1;I'
    assert client.ask('list "p" 1;del "p"-"a"') == '"p"-"a"=1;1'
    end(daemon)
    client = daemon.start().connect()
    assert client.ask('inc "p"-"a";list "p" 5 "p"-"a";list "q" 5 "q"-1') == '1;I;"q"-2=1'


@pytest.mark.parametrize("end", [Daemon.stop, Daemon.kill])
def test_a_limited_del_takes_the_same_keys_after_a_restart(daemon, client, end):
    for seed in range(4):
        client.run_all(f'inc 1-"{name}"' for name in uuids(3000, seed))
        shown, removed = client.ask("list 1 2500;del 1 2500").split(";")
        assert removed == "2500"
        assert set(client.run_all(f"get {key}" for key in pairs(shown))) == {"N"}
    left = client.ask("list 1")
    end(daemon)
    assert daemon.start().ask("list 1") == left


def test_a_reply_with_too_many_bytes_of_names_deletes_nothing(make_daemon):
    client = make_daemon().start().connect()
    branch = "-".join(['"%s"' % ("x" * 1024)] * 15)
    client.run_all((f"inc {branch}-{number}" for number in range(5000)), per_request=4)
    assert client.ask("list * 5000;del * 5000") == "B;S"
    assert client.ask("count *") == "5000"


def test_a_child_spells_out_a_few_pairs_with_long_names(client):
    branch = "-".join(['"%s"' % ("x" * 1024)] * 14)
    client.run_all((f"inc 1-{branch}-{number}" for number in range(50)), per_request=4)
    assert len(pairs(client.ask("list 1"))) == 50
    assert client.stats()["query_forks_total"] == 1
