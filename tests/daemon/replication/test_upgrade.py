"""Sets that the real 2.0.0 has run, upgraded as the manual says."""

import threading

import pytest

from replication.node import list_peers, start_set
from replication.test_membership import members_of, names
from support import build, released
from support.wait import wait_until

WRITES = ('inc 1-1 5;inc "a"-"b";once 2 1000;see 3 7;rate 4 10 1000;inc 5-1-1;inc 5-2-1;'
          "del 5-*-1")


@pytest.fixture
def make_old_set(make_node):
    """make_old_set(size, *options) gives running daemons of 2.0.0, with some of everything."""
    def make(size, *options):
        old = {"binary": released.daemon("2.0.0")}
        primary = make_node(*options, **old)
        nodes = start_set(primary, *(make_node(*options, of=primary, **old)
                                     for _ in range(size - 1)))
        assert not primary.ask(WRITES).startswith("E")
        return nodes

    return make


def drop_option(node, flag):
    if flag in node.options:
        at = node.options.index(flag)
        del node.options[at:at + 2]


def upgrade(node, peers=(), host=None):
    """With `peers`, that list replaces the old options. They are known by `host`, if it is set."""
    def name_of(peer):
        return f"{host}:{peer.redis_address[1]}" if host else peer.name

    node.stop()
    node.binary = build.DAEMON
    if peers:
        drop_option(node, "--replica-of")
        drop_option(node, "--replica-acks")
        node.options += ["--peers", ",".join(map(name_of, peers)), "--announce", name_of(node)]
    return node.start()


def wait_for_link(node):
    wait_until(lambda: node.info().get("master_link_status") == "up", f"the link of {node.name}")


class Writer(threading.Thread):
    """Counts up key 9 on whichever of the daemons takes writes. No answer may be in doubt."""

    def __init__(self, *nodes):
        super().__init__(daemon=True)
        self.nodes = list(nodes)
        self.answers = []
        self.wants_end = False

    def run(self):
        while not self.wants_end:
            with self.nodes[0].connect() as client:
                while not self.wants_end and (answer := client.ask("inc 9")) != "ERO":
                    self.answers.append(answer)
            self.nodes.append(self.nodes.pop(0))

    def wait_for_more(self):
        goal = len(self.answers) + 20
        wait_until(lambda: len(self.answers) > goal or not self.is_alive(), "some writes")


@pytest.mark.parametrize("options", [(), ("--replica-acks", 1)])
@pytest.mark.parametrize("host", [None, "localhost"])
def test_three_are_upgraded_without_refusing_a_write(make_old_set, options, host):
    first, second, third = nodes = make_old_set(3, *options)
    contents = first.contents()
    writer = Writer(first, second)
    writer.start()
    for node in second, third:
        wait_for_link(upgrade(node, nodes, host))
        wait_until(lambda: node.info()["slave_priority"] == "100", "it to be fit for promotion")
        writer.wait_for_more()
    second.promote()
    wait_until(lambda: writer.nodes[0] is second, "the writer to move")
    writer.wait_for_more()
    wait_for_link(upgrade(first, nodes, host))
    writer.wait_for_more()
    writer.wants_end = True
    writer.join()

    count = len(writer.answers)
    assert writer.answers == [str(number + 1) for number in range(count)]
    listed = set(second.options[-3].split(","))
    wait_until(lambda: members_of(third) == listed, "the members to have their names")
    second.kill()
    first.promote()
    assert first.ask("inc 9;once 2;rate 4 10 1000").split(";")[:2] == [str(count + 1), "F"]
    assert contents.keys() < first.contents().keys() and first.ask('get "a"-"b";sum 5') == "1;0"
    assert not any(node.set_aside() for node in nodes)


@pytest.mark.parametrize("size", [2, 3])
def test_a_set_with_its_old_options_keeps_running_and_says_what_to_add(
        make_old_set, make_node, size):
    primary, *replicas = nodes = make_old_set(size)
    for node in nodes:
        upgrade(node)
    primary.wait_for_replicas(size - 1)
    assert primary.ask("inc 1-1") == "6"
    for node in nodes:
        assert set(node.log().split("add --peers ")[1].split()[0].split(",")) == names(*nodes)
    make_node(of=primary).start().wait_for_log("takes no new replica")
    primary.kill()
    replicas[0].promote()
    if size == 2:
        assert "a promoted replica refuses writes" in replicas[0].log()
        assert replicas[0].ask("inc 1-1") == "EIN"
        replicas[0].promote()
    replicas[0].wait_to_lead()
    assert replicas[0].ask("inc 1-1") == "7"
    primary.start()
    if size == 2:
        primary.follow(replicas[0])
    primary.wait_to_equal(replicas[0])


def test_two_that_are_given_the_list_fail_over_as_they_did(make_old_set):
    first, second = nodes = make_old_set(2)
    wait_for_link(upgrade(second, nodes))
    second.promote()
    second.wait_for_replicas(1)
    wait_for_link(upgrade(first, nodes))
    second.wait_for_replicas(1)
    assert second.ask("inc 1-1") == "6"
    second.kill()
    first.promote()
    first.wait_to_lead()
    assert first.ask("inc 1-1") == "7"


def test_a_set_is_upgraded_at_once_on_new_addresses(make_old_set, reserve_port):
    nodes = make_old_set(3, "--replica-acks", 1)
    for node in nodes:
        node.stop()
        node.binary = build.DAEMON
        node.redis_address = ("127.0.0.1", reserve_port())
        node.name = "%s:%d" % node.redis_address
        node.options += ["--redis", node.name]
        drop_option(node, "--replica-of")
    start_set(*list_peers(*nodes))
    assert nodes[0].ask("inc 1-1") == "6"
    wait_until(lambda: members_of(nodes[0]) == names(*nodes), "the new names")


def test_a_new_daemon_takes_a_full_copy_from_an_old_primary(make_old_set, make_node):
    primary, _ = make_old_set(2)
    new = make_node(of=primary).start()
    wait_for_link(new)
    assert new.ask('get 1-1;get "a"-"b";count 5') == "5;1;0"
    assert new.redis("GET 1-1") == "5"


def test_an_old_replica_gets_what_it_can_read_and_no_more(make_old_set):
    first, second, third = nodes = make_old_set(3, "--replica-acks", 1)
    for node in second, third:
        wait_for_link(upgrade(node, nodes))
    second.promote()
    assert second.ask("inc 1-1") == "6"
    wait_until(lambda: first.ask("get 1-1") == "6", "a whole number to reach the old daemon")
    assert second.ask("add 1-1 0.5") == "6.5"
    first.wait_for_log("upgrade the caller")
    assert second.ask("inc 1-1") == "7.5" and first.ask("get 1-1") == "6"
    upgrade(first, nodes).wait_to_equal(second)
    assert first.ask("get 1-1") == "7.5"


def test_an_old_replica_can_still_take_over_from_a_new_one(make_old_set):
    first, second, third = nodes = make_old_set(3, "--replica-acks", 1)
    wait_for_link(upgrade(second, nodes))
    third.stop()
    assert first.ask("inc 1-1") == "6"
    first.kill()
    third.start().promote()
    third.wait_to_lead()
    assert third.ask("inc 1-1") == "7"
