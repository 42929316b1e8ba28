"""--export: counters as Prometheus metrics, with their levels as labels."""

import collections
import os
import random
import re
import shlex
import signal
from decimal import Decimal

import pytest

from service.outside import children, manual_block, succeed
from service.peers import fetch
from support import build, process
from support.wait import in_parallel, wait_until

SERIES_MAX = 10_000
SUCCESS = "memcounter_export_success"


def exported(daemon, metric):
    """{text between the braces: value} of one metric. On a busy machine a scrape can run out of
    time, and says so; it is then repeated, unless that is what the caller asks about."""
    def page():
        text = fetch(daemon.metrics).text
        return (metric == SUCCESS or f"\n{SUCCESS} 0\n" not in text) and text

    samples = re.findall(rf"^{metric}(?:{{(.*)}})? (\S+)$", wait_until(page, "a scrape"), re.M)
    assert len(dict(samples)) == len(samples)
    return dict(samples)


def quoted(name):
    return '"' + "".join(f"\\x{byte:02x}" for byte in name) + '"'


def fill(daemon, count):
    daemon.connect().run_all(f"inc 1-{n}-{n % 3}" for n in range(count))


def test_the_manuals_example(make_full_daemon):
    daemon = make_full_daemon(*shlex.split(manual_block("sh", "--export")), password="secret")
    client = daemon.connect()
    client.pipeline(["auth secret", 'inc "views"-20261024-"/blog" 5;inc "views"-20261025-"/blog"',
                     'inc "views"-20261025-"/shop" 2'])
    page = fetch(daemon.metrics).text
    assert manual_block("text", "views_total") in page
    assert succeed("promtool", "check", "metrics", input=page) == ""


def test_each_series_is_the_sum_of_its_matches(make_full_daemon):
    daemon = make_full_daemon("--export", 'pairs="a-{b}"-{x}-*-{y}', "--export", "none={x}-7..9",
                              "--export", 'all="a-{b}"', "--export", "nothing=5")
    choose = random.Random(1)
    levels = ["0", "1", "18446744073709551615", '"a"', '"01"', '""']
    expected = collections.Counter()
    commands = ['inc "a-{b}"-2-3 100', 'see "a-{b}"-3 1', 'rate "a-{b}"-4-4-4 5 60',
                'once "a-{b}"-5-5-5 1000;del "a-{b}"-5']
    for _ in range(3000):
        x, between, y, below = choose.choices(levels, k=4)
        amount = Decimal(choose.randint(-10**9, 10**9)) / choose.choice([1, 1000])
        commands.append(f'add "a-{{b}}"-{x}-{between}-{y}-{below} {amount:f}')
        expected['x="%s",y="%s"' % (x.strip('"'), y.strip('"'))] += amount
    daemon.connect().run_all(commands)
    assert {labels: Decimal(value) for labels, value in exported(daemon, "pairs").items()} == \
        expected
    assert exported(daemon, "all") == {"": daemon.ask('sum "a-{b}"')}
    assert (exported(daemon, "none"), exported(daemon, "nothing")) == ({}, {"": "0"})


def test_a_total_beyond_a_counter_is_shown_and_an_expired_one_is_not(make_full_daemon, clock):
    daemon = make_full_daemon("--export", "m=1-{x}", binary=build.RIGGED, env=clock.env)
    daemon.ask(f"set 1-1-1 {2**63 - 1};set 1-1-2 {2**63 - 1};once 1-2 5")
    assert set(exported(daemon, "m")) == {'x="1"', 'x="2"'}
    clock.advance(6)
    assert {labels: float(value) for labels, value in exported(daemon, "m").items()} == \
        {'x="1"': 2.0**64}


def test_prometheus_gets_any_name_as_text(make_full_daemon, prometheus):
    daemon = make_full_daemon("--export", "m=1-{name}")
    labels = {b'"} 1\nforged{a="': '"} 1\\x0aforged{a="', b"C:\\xyz\\": "C:\\xyz\\",
              "größe 字 🙂".encode(): "größe 字 🙂", b"\xff": "\\xff", b"\\xff": "\\x5cxff",
              b"a\0b": "a\\x00b", b"\xc0\x80": "\\xc0\\x80", b"\xed\xa0\x80": "\\xed\\xa0\\x80",
              b"\xf4\x90\x80\x80": "\\xf4\\x90\\x80\\x80", b"\xe5\xad": "\\xe5\\xad"}
    choose = random.Random(2)
    pieces = [b"\\", b"x", b"ff", b"5c", b'"', b"\n", b"n", b"\xff", b"\xc3", b"\xa9", b"\xf0\x9f"]
    names = list({*labels, *(b"".join(choose.choices(pieces, k=4)) for _ in range(2000))})
    daemon.connect().run_all(f"set 1-{quoted(name)} {n}" for n, name in enumerate(names))
    assert succeed("promtool", "check", "metrics", input=fetch(daemon.metrics).text) == ""

    server = prometheus(daemon)
    stored = {names[int(series["value"][1])]: series["metric"]["name"]
              for series in wait_until(lambda: server.query("m"), "a scrape")}
    assert len(stored) == len(names) and stored.items() >= labels.items()
    for name, label in stored.items():
        assert re.sub(rb"\\x([0-9a-f]{2})", lambda found: bytes([int(found[1], 16)]),
                      label.encode()) == name


def test_past_the_cap_series_are_left_out_whole_and_that_is_said(make_full_daemon):
    daemon = make_full_daemon("--export", "many=1-*-{n}", "--export", "long=2-{name}")
    client = daemon.connect()
    client.run_all(f"inc 1-{day}-{n}" for day in (1, 2) for n in range(SERIES_MAX))
    assert set(exported(daemon, "memcounter_export_truncated").values()) == {"0"}
    client.ask(f"inc 1-1-{SERIES_MAX}")
    assert exported(daemon, "many") == {f'n="{n}"': "2" for n in range(SERIES_MAX)}
    assert exported(daemon, "memcounter_export_truncated") == \
        {'metric="many"': "1", 'metric="long"': "0"}
    client.run_all((f'inc 2-"n{n:01000}"' for n in range(5000)), per_request=50)
    assert 4000 < len(exported(daemon, "long")) < 5000
    assert set(exported(daemon, "memcounter_export_truncated").values()) == {"1"}


def test_a_long_export_runs_in_a_child(make_full_daemon, watch):
    daemon = make_full_daemon("--export", "m=1-*-{n}")
    fill(daemon, 600_000)
    watch(daemon)
    assert in_parallel(4, lambda _: exported(daemon, "m")) == \
        [{f'n="{n}"': "200000" for n in range(3)}] * 4
    assert daemon.connect().stats()["query_forks_total"] > 0


def stalled_child(daemon):
    """Scrapes until it has stopped the child that works on a scrape. Returns it and that client."""
    while True:
        client = daemon.connect(daemon.metrics)
        client.send("GET /metrics HTTP/1.0\r\n\r\n")
        for child in children(daemon):
            try:
                os.kill(child, signal.SIGSTOP)
                if wait_until(lambda: set(process.status(child)["State"][0]) & set("TZ"),
                              "the child to stop") == {"T"}:
                    return child, client
            except (ProcessLookupError, FileNotFoundError):
                pass
        client.read_to_end()


def test_the_other_metrics_are_served_when_the_export_stalls(make_full_daemon):
    daemon = make_full_daemon(*(f"--export=m{n}=1-*-{{n}}" for n in range(20)))
    fill(daemon, 300_000)
    child, client = stalled_child(daemon)
    for _ in range(3):
        gone = daemon.connect(daemon.metrics)
        gone.send("GET /metrics HTTP/1.0\r\n\r\n")
        gone.close()
    page = client.read_to_end()
    assert "\nmemcounter_export_success 0\n" in page and "\nmemcounter_counters 300000\n" in page
    assert "the metrics lack what --export asks for" in daemon.log()
    wait_until(lambda: not process.is_alive(child), "the child to be ended")
    stalled_child(daemon)
    daemon.stop()


def test_the_other_metrics_are_served_when_the_pool_is_full(make_full_daemon):
    daemon = make_full_daemon("-c", 1, "--export", "m=1")
    client = daemon.connect()
    assert client.ask("inc 1") == "1"
    assert exported(daemon, "memcounter_export_success") == {"": "0"}
    client.close()
    wait_until(lambda: exported(daemon, "m") == {"": "1"}, "the slot to be free")


@pytest.mark.parametrize("value, cause", [
    ("m", "NAME=PATTERN"), ("=1", "NAME=PATTERN"), ("1m=1", "NAME=PATTERN"), ("m=", "a pattern"),
    ("m=views-{a}", "double quotes"), ("m=1;del 1", "a pattern"), ("m=1;", "a pattern"),
    ("m=1\ndel 1", "a pattern"), ('m="1', "a pattern"), ("m=1-", "a pattern"),
    ("m={a}-{a}", "one name"), ("m={__a}", "a label"), ("m={1}", "a label"), ("m={", "a label"),
    ("m={a}..5", "a label"), ("m=" + "1-" * 16 + "1", "too many levels"),
    ("first=2", "has that name"), ("memcounter_counters=1", "the daemon's own")], ids=range(18))
def test_a_bad_export_is_refused(value, cause):
    result = process.run(build.DAEMON, "-t", "--metrics", "127.0.0.1:1", "--export", "first=1",
                         "--export", value)
    assert result.returncode == 1 and cause in result.stderr


def test_t_prints_each_export_and_wants_the_metrics_port():
    options = [build.DAEMON, "-t", "--export", "a=1", "--export", "b={c}"]
    assert "--export needs --metrics" in process.run(*options).stderr
    assert re.findall(r"--export +(\S+)", succeed(*options, "--metrics", "127.0.0.1:1")) == \
        ["a=1", "b={c}"]
