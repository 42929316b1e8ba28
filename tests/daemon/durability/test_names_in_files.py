"""Names in the data file and the journal, in a dump, and after damage."""

import random

from durability import decoder, files
from durability.files import DATA, tool
from support import build, process
from support.client import pairs


def spell(key):
    return "-".join(str(level) if isinstance(level, int) else f'"{level.decode()}"'
                    for level in key)


def write_sample(client):
    client.run_all(f'set "views"-{day}-"/p/{post}" {post}'
                   for day in range(3) for post in range(2000))
    client.ask('inc "views"-1-7;inc ""-"x";expire "views"-2 500;flush')
    client.ask('del "views"-*-"/p/1"*;del "views"-0-"/p/5".."/p/6" 20;del ""-"x";del *-*-7')
    client.ask('inc "new"-"new";inc "new"-"new";once 7-"/p/1" 60')


def test_a_reader_written_from_the_specification_agrees(daemon, client):
    write_sample(client)
    counters = client.counters()
    daemon.kill()
    store = decoder.Store(*files.take(daemon).values())
    assert {spell(store.texts(key)): value for key, value in store.counters.items()} == counters
    assert {spell(store.texts(key)) for key in store.deadlines} == {'"views"-2', '7-"/p/1"'}
    assert store.kinds == {0, 2, 4, 5}


def test_a_dump_loads_back_to_the_same_store(daemon, client, make_daemon):
    rng = random.Random(0)
    write_sample(client)
    client.run_all('inc 8-"%s"' % "".join(f"\\x{byte:02x}" for byte in rng.randbytes(size))
                   for size in range(0, 1025, 128))
    client.run_all(f"see 9 {member}" for member in range(3000))
    client.ask("rate 10 100 86400 40")
    counters, estimate = client.counters(), client.ask("uniques 9")
    daemon.stop()
    dump = process.run(build.TOOL, "dump", daemon.data_file, encoding="latin-1")
    copy = make_daemon().start().connect()
    replies = copy.pipeline(dump.stdout.split("\n")[:-1])
    assert not any(letter.isupper() for letter in "".join(replies))
    assert copy.counters() == counters
    assert copy.ask("uniques 9;rate 10 100 86400 0") == f"{estimate};60"
    assert 400 < int(copy.ask('ttl "views"-2')) <= 500


def test_a_dump_fits_the_longest_keys_into_requests_or_says_that_it_cannot(daemon, make_daemon):
    signs = "-".join(['"%s"' % (";,=;" * 256)] * 16)
    assert daemon.ask(f"inc {signs};expire {signs} 500;inc 1;flush") == "1;500;1;2"
    dump = process.run(build.TOOL, "dump", daemon.data_file)
    copy = make_daemon().start().connect()
    assert dump.returncode == 0 and len(copy.pipeline(dump.stdout.splitlines())) == 3
    assert copy.ask(f"get {signs};keep {signs};count *") == "1;1;2"

    zeros = "-".join(['"%s"' % ("\\x00" * size) for size in [1024] * 15 + [1011]])
    assert daemon.ask(f"inc {zeros}") == "1" and daemon.ask("flush") == "3"
    dump = process.run(build.TOOL, "dump", daemon.data_file)
    assert dump.returncode == 1 and "1 of its lines are too long" in dump.stderr


def salvage(daemon, content, survivor):
    files.put(daemon, content)
    assert tool("check", daemon.data_file).returncode == 1
    assert tool("salvage", daemon.data_file, files.put(survivor, {}).data_file).returncode == 0
    return survivor.start().connect()


def test_a_salvage_keeps_the_counters_whose_names_were_lost(daemon, client, make_daemon):
    client.run_all(f'set 1-"name {number:020}" {number}' for number in range(5000))
    daemon.stop()
    content = files.flipped(daemon.data_file.read_bytes(), 40_000)
    found = salvage(daemon, {DATA: content}, make_daemon()).counters()
    lost = {key for key in found if key.startswith('1-"lost name ')}
    assert sorted(found.values()) == list(range(5000)) and 0 < len(lost) < 1000
    assert all(key == f'1-"name {value:020}"' for key, value in found.items() if key not in lost)


def test_a_salvage_never_files_old_counters_under_a_new_name(daemon, client, make_daemon):
    for request in ('inc 1-"old" 5', "del 1", 'inc 1-"new";inc 2-"new"'):
        client.ask(request)
    daemon.kill_and_restart().ask("inc 3")  # its frame says that the earlier ones were synced
    daemon.kill()
    content, name = files.take(daemon), files.journal(1)
    end_of_removal = decoder.journal_frames(content[name])[1][2]
    content[name] = files.flipped(content[name], end_of_removal - 1)
    assert pairs(salvage(daemon, content, make_daemon()).ask("list 1..2")) == {
        '1-"new"': 1, '2-"new"': 1}
