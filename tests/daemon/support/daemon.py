"""A real daemon with its own folder, port and log."""

import contextlib
import os
import signal
import socket
import subprocess
import uuid

from support import build, process
from support.client import Client
from support.ports import Port
from support.wait import PATIENCE, wait_until


class Daemon:
    """The attributes `options`, `binary`, `env` and `prefix` may be changed between starts.

    `prefix` is a command that executes the daemon in its own place, such as prlimit.
    """

    def __init__(self, folder, *options, binary=build.DAEMON, env=(), prefix=(), host="127.0.0.1"):
        self.options = list(options)
        self.binary = binary
        self.env = dict(env)
        self.prefix = list(prefix)
        self.folder = folder
        self.data_dir = folder / "data"
        self.data_file = self.data_dir / "memcounter.dat"
        self.pid_file = folder / "memcounter.pid"
        self.log_file = folder / "log"
        self.data_dir.mkdir(parents=True)
        self.log_file.touch()
        self._port = Port(host)
        self.port = self._port.number
        self.address = (host, self.port)
        self.process = None
        self._clients = []
        self._log_start = 0

    @property
    def pid(self):
        return self.process.pid

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def command(self):
        words = [*self.prefix, self.binary, "-p", self.port, "-o", self.data_file,
                 "-P", self.pid_file, *self.options]
        return [str(word) for word in words]

    def launch(self, **env):
        """Starts the process, without waiting for it."""
        assert not self.running
        self._log_start = self.log_file.stat().st_size
        with open(self.log_file, "ab") as log:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                env={**os.environ, **self.env, **env})

    def try_start(self):
        """True once the daemon reports that it is ready, as it does to systemd; False if it exits.

        No connection is made, so the statistics start untouched.
        """
        name = f"memcounter-test-{uuid.uuid4()}"
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
            notices.bind("\0" + name)
            notices.setblocking(False)
            self.launch(NOTIFY_SOCKET="@" + name)
            wait_until(lambda: _says_ready(notices) or not self.running, "the daemon to start")
        return self.running

    def start(self):
        assert self.try_start(), f"exit status {self.process.returncode}:\n{self.log()}"
        return self

    def start_refused(self):
        """Expects the start to fail in an orderly way, and returns what the daemon said."""
        assert not self.try_start(), "the daemon started"
        assert self.wait() > 0, self.log()
        return self.log()

    def wait(self):
        """Waits for the daemon to exit and returns its status, negative for a signal."""
        status = self.process.wait(PATIENCE)
        process.assert_no_fault(self.log())
        return status

    def stop(self, signal_number=signal.SIGTERM):
        """Stops the daemon, which must exit with 0."""
        self.process.send_signal(signal_number)
        assert self.wait() == 0, f"exit status {self.process.returncode}:\n{self.log()}"

    def kill(self):
        """Kills the daemon, which must not have died by itself."""
        self.process.kill()
        assert self.wait() == -signal.SIGKILL, self.log()

    def restart(self):
        self.stop()
        return self.start()

    def kill_and_restart(self):
        self.kill()
        return self.start()

    @contextlib.contextmanager
    def frozen(self):
        """Stops the daemon while it idles, so that it meets all that is sent meanwhile at once."""
        wait_until(lambda: process.status(self.pid)["State"][0] == "S", "the daemon to idle")
        self.process.send_signal(signal.SIGSTOP)
        try:
            wait_until(lambda: process.status(self.pid)["State"][0] == "T", "the daemon to freeze")
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def connect(self, address=None):
        """A new client, of the main port by default. It is closed when the test ends."""
        client = Client(address or self.address)
        self._clients.append(client)
        return client

    def ask(self, request):
        """One request on a connection of its own."""
        with Client(self.address) as client:
            return client.ask(request)

    def log(self):
        """What the daemon has written since its last start."""
        return self.log_file.read_bytes()[self._log_start:].decode(errors="replace")

    def wait_for_log(self, text):
        wait_until(lambda: text in self.log(), f"{text!r} in {self.log_file}")

    def files(self):
        """The names in the data folder, sorted."""
        return sorted(path.name for path in self.data_dir.iterdir())

    def file_contents(self):
        """{name: bytes} of the data folder, to show that something left it untouched."""
        return {name: (self.data_dir / name).read_bytes() for name in self.files()}

    def resident_bytes(self):
        return int(process.status(self.pid)["VmRSS"][0]) * 1024

    def peak_resident_bytes(self):
        return int(process.status(self.pid)["VmHWM"][0]) * 1024

    def finish(self):
        """Ends a test: a running daemon must stop cleanly, and none may have crashed unnoticed."""
        try:
            for client in self._clients:
                client.close()
            if self.process is not None and self.process.returncode is None:
                self.stop()
            process.assert_no_fault(self.log_file.read_text(errors="replace"))
        finally:
            if self.running:
                self.process.kill()
                self.process.wait()
            self._port.release()


def _says_ready(notices):
    try:
        while b"READY=1" not in notices.recv(4096):
            pass
    except BlockingIOError:
        return False
    return True
