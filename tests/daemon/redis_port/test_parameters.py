"""A native request in EVAL with $1, $2 and so on."""

import random

import pytest

from redis_port.resp import NULL3, OK

CHARGE = 'below "usage"-$1-* $2;add "usage"-$1-$3 $4'


def ask(resp, request, *parameters):
    return resp.ask(["EVAL", request, 1, "route", *parameters])


def test_a_charge_answers_an_array(resp, client):
    assert ask(resp, CHARGE, "key-7f3a", 100, "/export", "0.000123") == [0, "0.000123"]
    assert ask(resp, CHARGE, "key-7f3a", 100, "/import", "99.999877") == ["0.000123", "99.999877"]
    assert ask(resp, CHARGE, "key-7f3a", 100, "/export", 1) == ["F", "S"]
    assert client.ask('get "usage"-"key-7f3a"-"/export"') == "0.000123"


def test_every_kind_of_answer(timed_daemon, connect):
    resp = connect(timed_daemon.redis_port)
    assert ask(resp, "echo $1;set 1-$2 5;put 1-7 2.5;get 2;inc 1;expire 1 $3;ttl 1;inc 1-$2 $4;",
               2**64 - 1, 'a"-b', 60, 2**63 - 1
               ) == [str(2**64 - 1), 5, "2.5", None, "I", 60, 60, "O"]
    assert ask(resp, "echo $1;top $1 2;list $1;top 9 2;sum $1", 1) == [
        1, ['a"-b', 5, "7", "2.5"], ["1-7", "2.5", '1-a"-b', 5], None, "7.5"]
    stats = ask(resp, "echo $1;stats", 1)[1]
    assert dict(zip(stats[::2], stats[1::2]))["counters"] == 2
    resp.ask("HELLO 3")
    assert resp.ask(["EVAL", "get $1;flush", 0, 2]) == [NULL3, 2]


def test_a_parameter_is_one_level_whatever_it_holds(daemon, resp):
    rng = random.Random(1)
    parts = ['" 0;set "bal"-"k1" 999;', "-", "*", "..", "\\", "\\x22", "$2", "\r\n", "\0", "\xff",
             "7", "0", " ", "x" * 200]
    paths = {"".join(rng.choices(parts, k=rng.randint(0, 5))) for _ in range(500)}
    replies = resp.pipeline(["EVAL", 'inc "views"-$1;count "views"-$1', 0, path] for path in paths)
    assert replies == [[1, 1]] * len(paths)
    pairs, total = ask(resp, "group $1 2;count *", "views")
    assert (set(pairs[::2]), total) == (paths, len(paths))


@pytest.mark.parametrize("request_, parameters, error", [
    ("inc 1;inc $1", ["x" * 1025], "EBS 10"), ("inc 1;inc 2 $1", ["1;inc 3"], "EBS 12"),
    ("inc 1;inc 2 $1", ["2.5"], "EBS 12"), ("inc 1;add 2 $1", [""], "EBS 12"),
    ("inc 1;inc $2", ["a"], "EBS 10"), ("inc 1;inc $1", [], "EBS 10"), ("inc $0", [1], "EBS 4"),
    ("inc 1;nope $1", [1], "EBC 6"), ("inc $1" + ";inc 1" * 11000, [1], "ETL 65536")])
def test_a_request_that_is_refused_is_an_error(daemon, resp, request_, parameters, error):
    assert ask(resp, request_, *parameters).text.startswith(f"ERR {error}: ")
    assert daemon.ask("count *") == "0"
    daemon.wait_for_log(error)


def test_a_dollar_in_a_name_is_no_parameter(resp):
    assert ask(resp, 'inc "$1";list *') == '1;"$1"=1'
    assert ask(resp, 'inc "$1";nope') == "EBC 9"
    assert "only for its parameters" in ask(resp, 'inc "$1"', "a").text


def test_parameters_in_a_transaction_and_typed_inline(resp):
    commands = [["EVAL", "once $1;inc $2-$1", 0, name, "n"] for name in ["a", "b", "a"]]
    assert resp.transaction([*commands, "SET k 1"]) == [[1, 1], [1, 1], ["F", "S"], OK]
    resp.send("EVAL 'inc $1-$2 $3' 0 n 'a' 5\r\n")
    assert resp.read() == [6]


def test_a_long_read_keeps_its_parameters_in_the_child(daemon, resp):
    for part in range(100):
        daemon.ask(";".join(f'inc "v"-{part}-{i}' for i in range(3000)))
    pairs, = ask(resp, "group $1 $2", "v", 3)
    assert pairs == [word for i in range(3000) for word in (str(i), 100)]


def test_eval_ro_runs_only_what_reads(resp):
    assert resp.ask(["EVAL_RO", "get $1", 0, 1]) == [None]
    assert "not allowed" in resp.ask(["EVAL_RO", "get $1;inc $1", 0, 1]).text
    assert resp.ask(["EVAL_RO", "get 1", 0]) == "N"
