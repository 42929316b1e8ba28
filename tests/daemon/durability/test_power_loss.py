"""A power cut after every step of a random history, each with several outcomes."""

import random

import pytest

from durability import files
from durability.power import Disk
from durability.rig import Call
from support.clock import START_MS

KEYS = [f"{a}-{b}" for a in (1, 2) for b in (1, 2, 3)]
VIEW = ";".join(["list *", "ttl 1", "ttl 2", *(f"ttl {key}" for key in KEYS)])


def random_commands(rng):
    def command():
        key = rng.choice(KEYS)
        return rng.choice([
            f"inc {key} {rng.getrandbits(40)}", f"inc {key}", f"dec {key}", f"set {key} 7",
            f"del {key}", f"del *-1..{key[2]} 2", f"keep {key}", f"expire {key[0]} 4",
            f"inc {key};expire {key} {rng.randint(1, 5)}",
            ";".join(f"inc 3-{i} {rng.getrandbits(56)}" for i in range(60)) + ";del 3 59"])
    return [command() for _ in range(rng.randint(1, 4))]


class History:
    """Request n sets the counter 0 to n, and ends with a view of all that it left."""

    def __init__(self, daemon, mode, rig, clock, rng):
        self.daemon, self.mode, self.rig, self.clock, self.rng = daemon, mode, rig, clock, rng
        self.client = daemon.start().connect()
        self.views = [(START_MS, ";".join("N" for _ in VIEW.split(";")))]
        self.promises = [(0, 0)]  # after each reply: how many must outlast a kill, and a cut

    def ask(self, request):
        reply = self.client.ask(request)
        self.promises.append(self.promises[-1])
        return reply

    def stats(self):
        self.promises.append(self.promises[-1])
        return self.client.stats()

    def promise_all(self):
        self.ask("echo 1")
        self.promises[-1] = (len(self.views) - 1,) * 2

    def write(self, flushes=0):
        commands = ["inc 0", *random_commands(self.rng)]
        for _ in range(flushes):
            commands.insert(self.rng.randint(0, len(commands)), "flush")
        reply = self.ask(";".join([*commands, VIEW]))
        if reply == "EIN":
            return
        self.views.append((self.clock.now_ms, ";".join(reply.split(";")[-VIEW.count(";") - 1:])))
        n = len(self.views) - 1
        is_safe = self.mode == "always" or (flushes and "EIN" not in reply)
        self.promises[-1] = (n, n if is_safe else self.promises[-1][1])

    def flush(self):
        self.write(self.rng.randint(1, 2))

    def fail_to_flush(self):
        with self.rig.failing(self.rng.choice([Call.RENAME, Call.FORK, Call.GROW])):
            self.flush()

    def wait(self):
        self.rig.sync(self)
        self.promise_all()

    def expire(self):
        self.clock.advance(self.rng.randint(1, 3))
        self.write()

    def restart(self):
        self.client = self.daemon.restart().connect()
        self.promise_all()

    def crash(self):
        """Kills with both syncs of a flush held, so that no call has yet to be recorded."""
        self.wait()
        self.write()
        with self.rig.holding(Call.SYNC):
            self.client.send("flush\n")
            self.rig.wait_until_held(2)
            self.daemon.kill()
        self.client = self.daemon.start().connect()

    def play(self):
        steps = [self.write] * 6 + [self.expire, self.flush, self.fail_to_flush] * 2
        steps += [self.wait, self.restart, self.crash]
        self.rng.shuffle(steps)
        for step in steps:
            step()
        self.daemon.stop()


def requests_in(image, history, survivor):
    """How many requests the files hold. They must hold exactly what those left."""
    history.clock.now_ms = START_MS
    with files.put(survivor, image).start().connect() as client:
        n = int(client.ask("sum 0"))
        history.clock.now_ms, view = history.views[n]
        assert client.ask(VIEW) == view
    survivor.kill()
    return n


@pytest.mark.parametrize("seed", range(2))
def test_every_cut_keeps_the_promises(make_rigged, survivor, rig, clock, mode, seed):
    rng = random.Random(f"{mode} {seed}")
    daemon = make_rigged("--journal", mode)
    disk = Disk(daemon.data_dir)
    history = History(daemon, mode, rig, clock, rng)
    history.play()

    # Only in their own folder do the files insist on their journals.
    survivor.data_dir, survivor.data_file = daemon.data_dir, daemon.data_file
    last_files = files.take(daemon)
    known = {}
    for _ in disk.follow(rig.trace):
        acknowledged, safe = history.promises[disk.replies]
        found = []
        for image in disk.outcomes(rng, tries=2):
            key = tuple(image.items())
            if key not in known:
                known[key] = requests_in(image, history, survivor)
            found.append(known[key])
        assert min(found) >= safe
        assert found[1] >= acknowledged, "lost to a mere kill"
    assert disk.replies == len(history.promises) - 1
    assert set(known.values()) >= {0, len(history.views) - 1}
    assert disk.after_cut(1, rng) == last_files


def test_a_journal_that_could_not_be_begun_does_not_haunt_the_stop(make_rigged, survivor, rig):
    daemon = make_rigged()
    disk = Disk(daemon.data_dir)
    daemon.start().ask("set 1 5;flush")
    disk.followed(rig.trace)
    rig.trace.write_bytes(b"")
    with rig.failing(Call.GROW):
        assert daemon.ask("flush") == "EIN"
    daemon.stop()
    rng = random.Random(0)
    images = {tuple(image.items()) for _ in disk.follow(rig.trace)
              for image in disk.outcomes(rng, tries=20) if files.DATA + ".tmp" not in image}
    for image in images:
        assert files.recovered(survivor, dict(image)) == {"1": 5}
