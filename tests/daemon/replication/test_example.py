"""doc/examples/replicas/run, in a network of its own, so that its ports are free."""

from replication.network import isolated
from support import build, process

VISIT = """
import os, re, subprocess, sys
from replication.network import ip
from support.wait import wait_until

def count():
    return subprocess.run(command.split(), capture_output=True, text=True).stdout.strip()

ip("link set lo up")
example = subprocess.Popen([sys.argv[1]], stdout=subprocess.PIPE, text=True)
advice = "".join(example.stdout.readline() for _ in range(4))
command = re.search(r"Count: +(.*)", advice)[1]
print(wait_until(lambda: count() == "1", "the first count"))
os.kill(int(re.search(r"kill -9 (\\d+)", advice)[1]), 9)
print(wait_until(lambda: (answer := count()).isdigit() and answer, "the next count"))
example.terminate()
print(example.wait())
"""


def test_the_example_counts_on_after_its_primary_is_killed():
    done = process.run(*isolated("-c", VISIT, build.SOURCE / "doc/examples/replicas/run"))
    assert done.stdout.split() == ["True", "2", "0"], done.stdout + done.stderr
