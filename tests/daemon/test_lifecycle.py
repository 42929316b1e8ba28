"""Starting, failing to start, becoming a daemon, and stopping."""

import os
import signal
import socket

import pytest

from support import process
from support.wait import wait_until

# Without these capabilities root obeys the modes of files, like anyone else.
UNPRIVILEGED = ["setpriv", "--bounding-set", "-all"] if os.geteuid() == 0 else []


@pytest.fixture
def detached(make_daemon):
    """A Daemon with -d. Whatever its pid file names at the end is stopped."""
    daemon = make_daemon("-d")
    yield daemon
    if daemon.pid_file.exists():
        stop_detached(daemon)


def start_detached(daemon):
    """Returns the exit status of the starting process."""
    daemon.launch()
    return daemon.wait()


def stop_detached(daemon):
    pid = int(daemon.pid_file.read_text())
    os.kill(pid, signal.SIGTERM)
    wait_until(lambda: not process.is_alive(pid), "the daemon to stop")


def streams(daemon):
    return [os.readlink(f"/proc/{int(daemon.pid_file.read_text())}/fd/{fd}") for fd in range(3)]


def test_d_returns_once_the_daemon_serves_its_data(detached):
    assert start_detached(detached) == 0
    pid = int(detached.pid_file.read_text())
    assert pid != detached.pid
    assert os.getsid(pid) != os.getsid(0)
    assert streams(detached) == ["/dev/null"] * 3
    detached.connect().run_all(f"inc 1-{level}" for level in range(10_000))
    stop_detached(detached)
    assert not detached.pid_file.exists()
    assert detached.files() == ["memcounter.dat"]

    assert start_detached(detached) == 0
    assert detached.ask("sum 1") == "10000"


def test_d_with_capital_v_keeps_the_streams(detached):
    detached.options.append("-V")
    assert start_detached(detached) == 0
    assert streams(detached)[1:] == [str(detached.log_file)] * 2
    stop_detached(detached)
    assert "SIGTERM" in detached.log()


def test_d_keeps_the_meaning_of_relative_paths(detached):
    detached.options += ["-o", "data/relative.dat", "-P", "./" + detached.pid_file.name]
    assert start_detached(detached) == 0
    assert detached.ask("inc 1;flush") == "1;1"
    stop_detached(detached)
    assert detached.files() == ["relative.dat"]
    assert not detached.pid_file.exists()


def test_closed_standard_streams_do_no_harm(make_daemon):
    daemon = make_daemon("-V", prefix=["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"]).start()
    assert daemon.ask("inc 1;flush;inc 1") == "1;1;2"
    assert daemon.kill_and_restart().ask("get 1") == "2"


@pytest.mark.parametrize("options", [[], ["-d"]], ids=["foreground", "daemon"])
class TestRefusedStart:
    @pytest.fixture
    def unstarted(self, detached, options):
        detached.options = list(options)
        return detached

    def assert_refused(self, daemon, *causes):
        before = daemon.file_contents()
        message = daemon.start_refused()
        assert [cause for cause in causes if str(cause) not in message] == [], message
        assert daemon.file_contents() == before
        assert not daemon.pid_file.exists()

    def test_bad_option(self, unstarted):
        unstarted.options += ["-c", "many"]
        self.assert_refused(unstarted, "-c", "many")

    def test_port_in_use(self, unstarted):
        with socket.create_server(unstarted.address):
            self.assert_refused(unstarted, unstarted.port, "in use")

    def test_unknown_user(self, unstarted):
        unstarted.options += ["-u", "no-such-user"]
        self.assert_refused(unstarted, "unknown user", "no-such-user")

    def test_user_that_it_may_not_become(self, unstarted):
        unstarted.prefix = UNPRIVILEGED
        unstarted.options += ["-u", "daemon"]
        self.assert_refused(unstarted, "user daemon", "not permitted")

    def test_missing_data_directory(self, unstarted):
        unstarted.options += ["-o", "absent/counters.dat"]
        self.assert_refused(unstarted, "absent", "No such file")

    def test_data_directory_that_cannot_be_written(self, unstarted):
        unstarted.prefix = UNPRIVILEGED
        unstarted.data_dir.chmod(0o500)
        self.assert_refused(unstarted, unstarted.data_dir, "Permission denied")

    def test_data_file_that_is_a_directory(self, unstarted):
        unstarted.options += ["-o", unstarted.data_dir]
        self.assert_refused(unstarted, unstarted.data_dir)

    def test_data_file_of_another_program(self, unstarted):
        unstarted.data_file.write_text("1-123 1000\n" * 100)
        self.assert_refused(unstarted, unstarted.data_file, "not a memcounter")

    def test_pid_file_that_cannot_be_written(self, unstarted):
        unstarted.options += ["-P", "absent/pid"]
        self.assert_refused(unstarted, "pid file", "absent/pid")

    def test_pid_file_that_holds_something_else(self, unstarted):
        (unstarted.data_dir / "notes").write_text("keep this")
        unstarted.options += ["-P", "data/notes"]
        self.assert_refused(unstarted, "data/notes")


def test_a_second_start_leaves_the_first_daemon_and_its_pid_file_alone(daemon):
    assert process.run(*daemon.command()).returncode == 1
    assert daemon.pid_file.read_text() == f"{daemon.pid}\n"
    assert daemon.ask("inc 1") == "1"


def test_another_store_cannot_take_a_living_daemons_pid_file(daemon, make_daemon):
    other = make_daemon("-P", daemon.pid_file)
    assert f"{daemon.pid_file} is in use" in other.start_refused()
    assert daemon.pid_file.read_text() == f"{daemon.pid}\n"
    daemon.kill()
    assert other.start().pid == int(daemon.pid_file.read_text())


def test_a_second_daemon_in_one_folder_does_without_the_default_pid_file(daemon, make_daemon):
    other = make_daemon("-P", "./memcounter.pid")
    other.folder = daemon.folder
    assert "this one has no pid file" in other.start().log()
    other.stop()
    assert daemon.pid_file.read_text() == f"{daemon.pid}\n"


def test_a_stop_spares_the_pid_file_that_has_taken_the_place_of_ours(daemon, make_daemon):
    daemon.pid_file.unlink()
    other = make_daemon("-P", daemon.pid_file).start()
    daemon.stop()
    assert daemon.pid_file.read_text() == f"{other.pid}\n"


@pytest.mark.parametrize("journal", ["second", "off"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_saves_and_exits(make_daemon, number, journal):
    daemon = make_daemon("--journal", journal).start()
    client = daemon.connect()
    assert client.ask("inc 1") == "1"
    client.send("inc 1")
    daemon.stop(number)
    assert client.read_to_end() == ""
    assert daemon.files() == ["memcounter.dat"]
    assert daemon.start().ask("get 1") == "1"


def test_a_storm_of_signals_does_not_cut_the_save_short(make_daemon):
    daemon = make_daemon("--journal", "off").start()
    daemon.connect().run_all(f"inc 1-{level}" for level in range(50_000))
    while daemon.running:
        daemon.process.terminate()
    assert daemon.wait() == 0
    assert daemon.start().ask("sum 1") == "50000"


def test_a_stop_that_cannot_save_says_why(make_daemon):
    daemon = make_daemon("--journal", "off").start()
    daemon.ask("inc 1")
    (daemon.data_dir / "memcounter.dat.tmp").mkdir()
    daemon.process.terminate()
    assert daemon.wait() == 1
    assert "memcounter.dat.tmp" in daemon.log()


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGPIPE])
def test_other_signals_change_nothing(daemon, client, number):
    daemon.process.send_signal(number)
    assert client.pipeline(["inc 1", "flush"]) == ["1", "1"]
    assert daemon.running
