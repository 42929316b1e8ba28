"""Setting the wall clock changes no lifetime, and revives nothing."""

import pytest

from support import build, process
from support.daemon import Daemon
from support.wait import wait_until

DAY = 86400
YEAR = 365 * DAY
STEPS = [YEAR, -YEAR, 5, -5]


def step(daemon, clock, seconds):
    """Sets the wall clock, and waits until the daemon has noticed."""
    client = daemon.connect()
    before = client.stats()["clock_steps_total"]
    clock.step(seconds)
    wait_until(lambda: client.stats()["clock_steps_total"] > before, "the step to be noticed")


@pytest.mark.parametrize("seconds", STEPS)
def test_a_brief_step_is_logged_and_leaves_no_trace(timed_daemon, clock, seconds):
    client = timed_daemon.connect()
    client.run_all(f"once 1-{level} {DAY}" for level in range(1000))
    step(timed_daemon, clock, seconds)
    assert client.ask("count 1;once 2 60") == "1000;1"
    step(timed_daemon, clock, -seconds)
    assert client.ask("once 3 60") == "1"
    for direction in ("ahead", "back"):
        assert f"the wall clock was set {direction} by {abs(seconds)}.0 s" in timed_daemon.log()
    view, wanted = "count 1;ttl 1-0;ttl 2;ttl 3", f"1000;{DAY};60;60"
    assert client.ask(view) == timed_daemon.kill_and_restart().ask(view) == wanted


@pytest.mark.parametrize("seconds, reboots", [
    *((seconds, False) for seconds in STEPS), (YEAR, True), (-YEAR, True), (5, True)])
@pytest.mark.parametrize("end", ["kill", "stop", "flush"])
def test_after_a_lasting_step_lifetimes_run_on_through_a_restart(
        timed_daemon, clock, seconds, end, reboots):
    client = timed_daemon.connect()
    client.ask("once 1 100")
    clock.step(seconds)
    assert client.ask("once 2 60") == "1"
    timed_daemon.wait_for_log("the wall clock was set")
    client.ask("flush" if end == "flush" else "get 1")
    (timed_daemon.stop if end == "stop" else timed_daemon.kill)()
    clock.advance(59)
    if reboots:
        clock.reboot()
    client = timed_daemon.start().connect()
    assert client.ask("ttl 1;ttl 2") == "41;1"
    clock.advance(1)
    assert client.ask("list *") == "1=1"
    assert "the wall clock was set" not in timed_daemon.log()


def test_a_stop_right_after_a_step_saves_it(timed_daemon, clock):
    timed_daemon.ask("once 1 100")
    with timed_daemon.frozen():
        clock.step(YEAR)
        timed_daemon.process.terminate()
    assert timed_daemon.wait() == 0
    assert timed_daemon.start().ask("ttl 1") == "100"


@pytest.mark.parametrize("end", [Daemon.stop, Daemon.kill])
def test_a_start_before_the_clock_is_right_adds_no_years(timed_daemon, clock, end):
    timed_daemon.ask("once 1 100")
    end(timed_daemon)
    clock.reboot()
    clock.step(-50 * YEAR)
    client = timed_daemon.start().connect()
    assert client.ask("ttl 1;once 2 60") == "100;1"
    timed_daemon.wait_for_log("the wall clock was set back")
    step(timed_daemon, clock, 50 * YEAR)
    clock.advance(10)
    assert timed_daemon.kill_and_restart().ask("ttl 1;ttl 2") == "90;50"


def run_with_the_clock_behind(daemon, clock, end):
    daemon.ask("inc 1;once 3 1")
    daemon.stop()
    clock.step(-2 * DAY)
    assert daemon.start().ask(f"once 2 {DAY}") == "1"
    daemon.wait_for_log("the wall clock was set back")
    daemon.ask("get 1")
    end(daemon)
    clock.advance(600)
    clock.step(2 * DAY)


@pytest.mark.parametrize("end", [Daemon.stop, Daemon.kill])
@pytest.mark.parametrize("reboots", [False, True])
def test_a_clock_that_is_corrected_during_a_stop_expires_nothing(timed_daemon, clock, end, reboots):
    run_with_the_clock_behind(timed_daemon, clock, end)
    if reboots:
        clock.reboot()
    assert timed_daemon.start().ask(f"ttl 2;once 2 {DAY}") == f"{DAY - 600};F"


@pytest.mark.parametrize("end", [Daemon.stop, Daemon.kill])
@pytest.mark.parametrize("seconds", STEPS)
def test_within_one_boot_a_start_knows_the_true_downtime(timed_daemon, clock, end, seconds):
    timed_daemon.ask(f"once 1 {DAY};once 2 600")
    end(timed_daemon)
    clock.advance(600)
    clock.step(seconds)
    assert timed_daemon.start().ask("ttl 1;ttl 2") == f"{DAY - 600};N"
    assert "1 deadlines have passed while the daemon was stopped, by the kernel" in \
        timed_daemon.log()


def test_after_a_reboot_the_wall_clock_says_and_the_log_too(timed_daemon, clock):
    timed_daemon.ask(f"once 1 {DAY};once 2 600;once 3 600")
    timed_daemon.stop()
    clock.reboot()
    clock.step(600)
    assert timed_daemon.start().ask("ttl 1;ttl 2") == f"{DAY - 600};N"
    assert "2 deadlines have passed while the daemon was stopped, if the wall" in timed_daemon.log()


def test_a_dump_after_a_step_has_the_lifetimes(timed_daemon, clock):
    timed_daemon.ask("once 1 100")
    step(timed_daemon, clock, YEAR)
    timed_daemon.stop()
    dump = process.run(build.BUILD / "memcounter-tool-rigged", "dump", timed_daemon.data_file,
                       env=clock.env)
    assert "expire 1 100" in dump.stdout


@pytest.mark.parametrize("end", [Daemon.stop, Daemon.kill])
def test_nothing_comes_back_when_the_clock_steps_in_mid_expiry(timed_daemon, clock, end):
    client = timed_daemon.connect()
    client.run_all((f"once 1-{level} 60" for level in range(100_000)), per_request=2000)
    clock.advance(60)
    assert client.ask("get 1-99999") == "N"
    clock.step(-3600)
    assert client.ask("get 1-99998;inc 1-99997 5;ttl 1-99997") == "N;5;N"
    end(timed_daemon)
    assert timed_daemon.start().connect().counters() == {"1-99997": 5}


@pytest.mark.parametrize("save", ["stop", "flush"])
def test_a_data_file_written_in_mid_expiry_revives_nothing(timed_daemon, clock, save):
    client = timed_daemon.connect()
    client.run_all((f"once 1-{level} 60" for level in range(100_000)), per_request=2000)
    clock.advance(60)
    assert client.ask("get 1-99999") == "N"
    if save == "flush":
        client.ask("flush")
        timed_daemon.kill()
    else:
        timed_daemon.stop()
    clock.step(-3600)
    assert timed_daemon.start().ask("count 1") == "0"
