"""Under a cgroup's memory limit, the daemon's own limits default to what fits.

The cgroups here are plain files, which a private mount namespace shows in place of the real ones.
"""

import pytest

from service.outside import MB, assert_growth_below
from support import build, process

MOUNT = ('mount --bind "$0/tree" /sys/fs/cgroup && mount --bind "$0/membership" /proc/$$/cgroup '
         '&& exec "$@"')
UNLIMITED_V1 = 2**63 - 4096


@pytest.fixture
def cgroup(tmp_path):
    """cgroup(text of /proc/self/cgroup, {file: limit}) gives the prefix for a command."""
    def make(membership, limits):
        (tmp_path / "tree").mkdir()
        (tmp_path / "membership").write_text(membership)
        for name, limit in limits.items():
            (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "tree" / name).write_text(f"{limit}\n")
        return ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, tmp_path]

    return make


@pytest.mark.parametrize("membership, limits, store, clients", [
    ("0::/\n", {"memory.max": 512 * MB}, "160", "64"),
    ("0::/a/b\n", {"a/b/memory.max": "max", "a/memory.max": 512 * MB, "memory.max": 4096 * MB},
     "160", "64"),
    ("0::/a\n", {"a/memory.max": 8192 * MB, "b/memory.max": 512 * MB}, "3155", "256"),
    ("0::/\n", {"memory.max": 32 * MB}, "1", "4"),
    ("0::/a\n", {"a/memory.max": "max"}, "none", "256"),
    ("5:cpu:/\n4:memory:/docker/1f\n0::/\n", {"memory/memory.limit_in_bytes": 512 * MB},
     "160", "64"),
    ("4:blkio,memory:/a:b\n", {"memory/a:b/memory.limit_in_bytes": 512 * MB,
                               "memory/memory.limit_in_bytes": UNLIMITED_V1}, "160", "64"),
    ("4:memory:/\n", {"memory/memory.limit_in_bytes": UNLIMITED_V1}, "none", "256"),
    ("nonsense\n\n0::/\n", {"memory.max": ""}, "none", "256"),
], ids=["v2", "v2 above", "v2 large", "v2 tiny", "v2 none", "v1 container", "v1", "v1 none", "bad"])
def test_the_defaults_follow_the_limit(cgroup, membership, limits, store, clients):
    result = process.run(*cgroup(membership, limits), build.DAEMON, "-t")
    assert result.returncode == 0, result.stderr
    printed = dict(line.split()[:2] for line in result.stdout.splitlines())
    assert (printed["--max-memory"], printed["--max-client-memory"]) == (store, clients)


def test_a_full_daemon_refuses_new_counters_and_says_why(make_daemon, cgroup):
    daemon = make_daemon(prefix=cgroup("0::/\n", {"memory.max": 64 * MB})).start()
    assert "memory limit is 64 MB, so --max-memory is 3 " in daemon.log()
    client = daemon.connect()
    replies = client.pipeline(f'inc 1-"{number:01000}"' for number in range(8000))
    assert (replies[0], replies[-1]) == ("1", "EIN")
    assert client.ask(f'inc 1-"{0:01000}"') == "2"
    assert client.stats()["memory_bytes"] < 4 * MB
    assert_growth_below(daemon, 0, 64 * MB)


@pytest.mark.parametrize("megabytes, is_warned", [(160, False), (161, True)])
def test_the_option_wins_with_a_warning(make_daemon, cgroup, megabytes, is_warned):
    daemon = make_daemon("--max-memory", megabytes,
                         prefix=cgroup("0::/\n", {"memory.max": 512 * MB})).start()
    assert daemon.connect().stats()["max_memory_bytes"] == megabytes * MB
    assert ("does not fit" in daemon.log()) == is_warned
