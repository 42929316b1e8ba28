"""`stats`, the Prometheus metrics and the alert rules."""

import re
import time
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from service.outside import MANUAL, succeed
from service.peers import fetch
from service.prometheus import ALERTS
from support.wait import wait_until

LATENCY = "memcounter_request_duration_seconds"


def scrape(daemon):
    samples = re.findall(r"^(\w+) (.*)", fetch(daemon.metrics).text, re.M)
    return {name: float(value) for name, value in samples}


def changes(client, action):
    """What an action does to the totals, less the one request that reads them."""
    before = client.stats()
    action()
    after = client.stats()
    after["requests_total"] -= 1
    after["commands_total"] -= 1
    return {name: after[name] - before[name] for name in after
            if name.endswith("_total") and after[name] != before[name]}


def test_each_event_moves_its_own_total(make_daemon):
    daemon = make_daemon("-c", 2).start()
    client = daemon.connect()
    assert changes(client, lambda: client.ask("inc 1;inc 2;get 3")) == {
        "requests_total": 1, "commands_total": 3}
    assert changes(client, lambda: client.ask("inc 1;bad")) == {"request_errors_total": 1}
    assert changes(client, lambda: client.ask("flush")) == {
        "requests_total": 1, "commands_total": 1, "flushes_total": 1}
    assert changes(client, lambda: daemon.connect().ask("")) == {
        "connections_total": 1, "request_errors_total": 1}
    assert changes(client, lambda: daemon.connect().read_line()) == {"connections_refused_total": 1}
    stats = client.stats()
    assert (stats["counters"], stats["connections"], stats["max_connections"]) == (2, 2, 2)


def test_expiries_are_counted(timed_daemon, clock):
    client = timed_daemon.connect()
    assert client.ask("inc 1-1;inc 1-2;expire 1 5;once 2 9") == "1;1;5;1"
    assert client.stats()["deadlines"] == 2
    clock.advance(5)
    wait_until(lambda: client.stats()["expired_total"] == 2, "the branch to expire")
    assert (client.stats()["counters"], client.stats()["deadlines"]) == (1, 1)


def test_the_journal_shows_its_size_and_lag(client):
    empty = client.stats()["journal_bytes"]
    wait_until(lambda: client.ask("inc 1") and client.stats()["journal_sync_lag_milliseconds"],
               "a write that is not yet synced")
    wait_until(lambda: client.stats()["journal_sync_lag_milliseconds"] == 0, "the sync")
    client.run_all(f"inc 2-{i}" for i in range(1000))
    assert client.stats()["journal_bytes"] > empty + 1000
    client.ask("flush")
    assert client.stats()["journal_bytes"] < empty + 100


def test_the_last_flush_shows_its_time_and_outcome(daemon, client):
    def outcome():
        stats = client.stats()
        return stats["last_flush_success"], stats["flushes_total"], stats["flush_failures_total"]

    assert client.stats()["last_flush_timestamp_seconds"] == 0
    obstacle = Path(f"{daemon.data_file}.tmp")
    obstacle.mkdir()
    assert client.ask("flush") == "EIN"
    assert outcome() == (0, 1, 1)
    obstacle.rmdir()
    started = int(time.time())
    assert client.ask("flush") == "0"
    assert outcome() == (1, 2, 1)
    assert started - 1 <= client.stats()["last_flush_timestamp_seconds"] <= time.time()


def test_the_metrics_are_the_stats(make_full_daemon):
    daemon = make_full_daemon("--max-memory", 7, "--journal", "always")
    client = daemon.connect()
    assert client.ask("inc 1;once 2 1000;flush") == "1;1;2"
    stats, metrics = client.stats(), scrape(daemon)
    assert 0 <= metrics.pop("memcounter_uptime_seconds") - stats.pop("uptime_seconds") < 60
    stats["connections_accepted_total"] = stats.pop("connections_total")
    del metrics[LATENCY + "_sum"], metrics[LATENCY + "_count"]
    assert metrics == {
        "memcounter_" + name.replace("_milliseconds", "_seconds"):
            value / 1000 if name.endswith("_milliseconds") else value
        for name, value in stats.items()}
    assert metrics["memcounter_max_memory_bytes"] == 7 << 20


def test_the_manual_lists_the_stats(client):
    table = MANUAL.partition("## Monitor")[2].partition("## Secure")[0]
    assert re.findall(r"^\| `(\w+)` \|", table, re.M) == list(client.stats())


def test_promtool_accepts_the_metrics(make_full_daemon):
    text = fetch(make_full_daemon().metrics).text
    assert "# TYPE memcounter_requests_total counter\n" in text
    assert succeed("promtool", "check", "metrics", input=text) == ""


@pytest.mark.parametrize("method, path, status", [
    ("GET", "/metrics?x=1", 200), ("GET", "/health", 200), ("GET", "/", 404),
    ("POST", "/metrics", 501)])
def test_the_metrics_port_serves_two_pages(make_full_daemon, method, path, status):
    assert fetch(make_full_daemon().metrics, path, method).status == status


@pytest.mark.parametrize("path", ["/metrics", "/health", "/other"])
def test_head_gets_the_headers_and_nothing_else(make_full_daemon, path):
    daemon = make_full_daemon()
    client = daemon.connect(daemon.metrics)
    client.send(f"HEAD {path} HTTP/1.1\r\nHost: localhost\r\n\r\n")
    head, body = client.read_to_end().split("\r\n\r\n")
    page = fetch(daemon.metrics, path)
    assert head.startswith(f"HTTP/1.1 {page.status} {page.reason}\r") and body == ""
    length, = re.findall(r"Content-Length: (\d+)", head)
    assert int(length) == pytest.approx(len(page.text), rel=0.01)


def test_no_two_families_share_a_name(make_full_daemon):
    text = fetch(make_full_daemon().metrics).text
    names = [family.name for family in text_string_to_metric_families(text)]
    assert "memcounter_connections" in names and len(names) == len(set(names))


def test_the_histogram_counts_each_request_by_its_time(make_full_daemon):
    daemon = make_full_daemon()
    client = daemon.connect()
    for _ in range(20):
        client.ask("inc 1")
    text = fetch(daemon.metrics).text
    family, = (family for family in text_string_to_metric_families(text) if family.name == LATENCY)
    *buckets, total, count = family.samples
    bounds = [float(bucket.labels["le"]) for bucket in buckets]
    counts = [bucket.value for bucket in buckets]
    assert bounds == sorted(bounds) and (bounds[0], bounds[-1]) == (0.0001, float("inf"))
    assert counts == sorted(counts) and counts[-1] == count.value == 20
    assert 0 < total.value <= 20 * bounds[counts.index(20)]


def test_each_alert_fires_when_it_should():
    cases = Path(__file__).with_name("alert_cases.yml")
    assert "SUCCESS" in succeed("promtool", "test", "rules", cases)
    assert set(re.findall(r'alertname="(\w+)"', cases.read_text())) == set(
        re.findall(r"alert: (\w+)", ALERTS.read_text()))


def test_the_alerts_name_real_metrics(make_full_daemon):
    page = fetch(make_full_daemon("--export", "all=*").metrics).text
    assert set(re.findall(r"memcounter_\w+", ALERTS.read_text())) < set(
        re.findall(r"^\w+", page, re.M))


def test_prometheus_scrapes_with_the_manuals_settings(make_full_daemon, prometheus):
    daemon = make_full_daemon()
    assert daemon.ask("inc 1;inc 2;inc 3") == "1;1;1"
    server = prometheus(daemon)
    series, = wait_until(lambda: server.query("memcounter_counters"), "a scrape")
    assert (series["metric"]["job"], series["value"][1]) == ("memcounter", "3")
    assert "MemcounterDown" in fetch(server.address, "/api/v1/rules").text
