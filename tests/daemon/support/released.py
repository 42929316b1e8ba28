"""The programs of earlier releases, built from git history once, under the build folder."""

import fcntl
import os
import shutil
import subprocess

from support import build

COMMITS = {"1.0.0": "6df4891", "2.0.0": "dc5f1ef"}

# Those of the build under test, such as a sanitizer's flags, are not a release's.
_BUILD_SETTINGS = ("CFLAGS", "CPPFLAGS", "LDFLAGS", "MAKEFLAGS", "MAKELEVEL", "MFLAGS")

_BUILD_STEPS = """
git -C "$(git -C "$SOURCE" rev-parse --show-toplevel)" archive --output "$PWD/source.tar" "$COMMIT"
tar -xf source.tar
autoreconf --install
./configure --disable-dependency-tracking CFLAGS=-O1
make -j "$(nproc)"
"""


def folder(version):
    """The release's source tree, with its programs built in it. Parallel tests share one build."""
    home = build.BUILD / "released"
    home.mkdir(exist_ok=True)
    tree = home / version
    with open(home / f"{version}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (tree / "built").exists():
            _build(COMMITS[version], tree)
            (tree / "built").touch()
    return tree


def daemon(version):
    """For make_daemon(binary=...)."""
    return folder(version) / "memcounter"


def tool(version):
    return folder(version) / "memcounter-tool"


def _build(commit, tree):
    shutil.rmtree(tree, ignore_errors=True)
    tree.mkdir()
    env = {name: value for name, value in os.environ.items() if name not in _BUILD_SETTINGS}
    done = subprocess.run(["sh", "-ec", _BUILD_STEPS], cwd=tree, text=True,
                          env={**env, "SOURCE": str(build.SOURCE), "COMMIT": commit},
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == 0, f"cannot build commit {commit}:\n{done.stdout[-4000:]}"
