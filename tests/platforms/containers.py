"""Runs the image as a container engine would: as PID 1 and as its user, on a read-only root."""

import ctypes
import json
import os
import signal
import socket
import subprocess
from pathlib import Path

from service.outside import succeed
from support import build
from support.wait import PATIENCE, wait_until

PLATFORMS = build.BUILD / "platforms"
ROOT = PLATFORMS / "image"
IMAGE = json.loads((PLATFORMS / "image.json").read_text())["Docker"]["config"]
UID, GID = map(int, IMAGE["User"].split(":"))

CLONE_NEWNS, CLONE_NEWNET = 0x20000, 0x40000000

ENTER_IMAGE = f"""set -e
mount --bind {ROOT} {ROOT}
mount -o remount,bind,ro {ROOT}
mount -t proc proc {ROOT}/proc
mount --rbind /dev {ROOT}/dev
mount --bind "$0/hosts" {ROOT}/etc/hosts
mount --bind "$0/volume" {ROOT}{"".join(IMAGE["Volumes"])}
exec unshare --root={ROOT} --wd={IMAGE["WorkingDir"]} --setuid={UID} --setgid={GID} "$@"
"""
ENTER_MACHINE = 'mount --bind "$0/hosts" /etc/hosts && cd "$0/volume" && exec "$@"'


class Host:
    """An address and a volume, on which one container at a time can run."""

    def __init__(self, folder, number):
        self.folder = folder
        self.ip = f"192.0.2.{number}"
        self.volume = folder / "volume"
        self.volume.mkdir(parents=True, mode=0o700)
        os.chown(self.volume, UID, GID)
        self.process = None
        self._enter_network = ["nsenter", f"--net={folder}/net"]
        (folder / "net").touch()
        succeed("unshare", f"--net={folder}/net", "true")
        succeed("ip", "link", "add", f"v{number}", "up", "master", "hub", "type", "veth",
                "peer", "eth0", "netns", folder / "net")
        succeed(*self._enter_network, "ip", "-batch", "-",
                input=f"link set lo up\naddress add {self.ip}/24 dev eth0\nlink set eth0 up\n")

    def _command(self, script, words):
        return [*self._enter_network, "unshare", "--mount", "--pid", "--fork", "sh", "-c", script,
                self.folder, *words]

    def _environment(self, env):
        return dict(pair.split("=", 1) for pair in IMAGE["Env"]) | env

    def _launch(self, script, words, env):
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(self._command(script, words), stdout=log, stderr=log,
                                            env=self._environment(env))
        return self

    def run_image(self, *arguments, **env):
        return self._launch(ENTER_IMAGE, [*IMAGE["Entrypoint"], *arguments], env)

    def run_program(self, *words, **env):
        """One of this machine's, in place of another image."""
        return self._launch(ENTER_MACHINE, words, env)

    def is_healthy(self):
        _, *check = IMAGE["Healthcheck"]["Test"]
        return subprocess.run(self._command(ENTER_IMAGE, check), env=self._environment({}),
                              capture_output=True).returncode == 0

    def listens_on(self, port):
        assert self.process.poll() is None, self.log()
        with socket.socket() as probe:
            return probe.connect_ex((self.ip, port)) == 0

    def wait_for_port(self, port):
        wait_until(lambda: self.listens_on(port), f"port {port}")
        return (self.ip, port)

    @property
    def pid(self):
        """Of the container's first process, as this machine knows it."""
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children")
        return int(wait_until(children.read_text, "the container's process"))

    def stop(self, number=signal.SIGTERM):
        os.kill(self.pid, number)
        return self.process.wait(PATIENCE)

    def log(self):
        return (self.folder / "log").read_text()


class Network:
    """Moves this process into a network of its own, which has only the hosts that it adds."""

    def __init__(self, folder):
        assert ctypes.CDLL(None).unshare(CLONE_NEWNS | CLONE_NEWNET) == 0, "this needs root"
        succeed("mount", "--make-rprivate", "/")
        succeed("ip", "-batch", "-", input="link set lo up\nlink add hub up type bridge\n"
                                           "address add 192.0.2.1/24 dev hub\n")
        self._folder = folder
        self.hosts = {}

    def add(self, name):
        self.hosts[name] = Host(self._folder / name, 2 + len(self.hosts))
        names = "".join(f"{host.ip} {name}\n" for name, host in self.hosts.items())
        for host in self.hosts.values():
            (host.folder / "hosts").write_text(names)
        return self.hosts[name]

    def close(self):
        for host in self.hosts.values():
            if host.process and host.process.poll() is None:
                host.stop(signal.SIGKILL)
            succeed("umount", host.folder / "net")
