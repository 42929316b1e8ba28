"""doc/examples/billing.py neither loses nor doubles a unit."""

import collections
import contextlib
import itertools
import random
import re
import signal
import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import build, process, transcript

SCRIPT = build.SOURCE / "doc/examples/billing.py"
KILLER = build.SOURCE / "tests/daemon/support/kill_at_step.py"
SEPTEMBER, OCTOBER = 202609, 202610
CUSTOMERS = 101_000


class Shop:
    """Charges customers as the recipe says, and keeps its own account of it."""

    def __init__(self, daemon, database):
        self.daemon = daemon
        self.client = daemon.connect()
        self.database = database
        self.random = random.Random(1)
        self.events = itertools.count()
        self.charged = collections.Counter()

    def open_september(self, customers):
        self.client.ask("del *")
        self.database.unlink(missing_ok=True)
        self.charged = collections.Counter({(SEPTEMBER, n): n % 9 + 1 for n in range(customers)})
        self.client.run_all((f"set 6-{SEPTEMBER}-{customer} {units}"
                             for (_, customer), units in self.charged.items()), per_request=2000)

    def charge(self):
        customer, units = self.random.randrange(CUSTOMERS + 1000), self.random.randint(1, 99)
        event = f"8-6-{next(self.events)}"
        for period in (SEPTEMBER, OCTOBER):
            key = f"6-{period}-{customer}"
            if "F" not in self.client.ask(f"get {event};below 7 {period};below {key} {10**18};"
                                          f"once {event} 86400;inc {key} {units}"):
                break
        self.charged[period, customer] += units

    def bill(self, *options, through=()):
        return process.run(sys.executable, *through, SCRIPT, self.database,
                           "--port", self.daemon.port, *options)

    def sql(self, statement):
        with contextlib.closing(sqlite3.connect(self.database, isolation_level=None)) as database:
            return database.execute(statement).fetchall()

    def assert_all_is_billed(self):
        rows = self.sql("SELECT period, customer, SUM(units) FROM usage GROUP BY 1, 2")
        billed = {(period, customer): units for period, customer, units in rows}
        assert not billed.items() ^ self.charged.items()


@pytest.fixture
def shop(daemon, tmp_path):
    return Shop(daemon, tmp_path / "usage.db")


def test_killed_at_every_step(shop):
    for step in itertools.count(1):
        shop.open_september(CUSTOMERS)
        first = shop.bill("--seal", SEPTEMBER, through=(KILLER, step))
        for _ in range(20):
            shop.charge()
        assert shop.bill("--seal", SEPTEMBER).returncode == 0
        shop.assert_all_is_billed()
        assert shop.client.ask(f"count 6-{SEPTEMBER}") == "0"
        if first.returncode != -signal.SIGKILL:
            break
    assert first.returncode == 0
    assert step > 25


def test_charges_go_on_while_several_runs_overlap(shop):
    shop.open_september(CUSTOMERS)
    done = threading.Event()

    def keep_charging():
        while not done.is_set():
            shop.charge()

    with ThreadPoolExecutor(4) as pool:
        charging = pool.submit(keep_charging)
        try:
            runs = list(pool.map(lambda options: shop.bill(*options),
                                 [(), ("--seal", SEPTEMBER), ()]))
        finally:
            done.set()
        charging.result()
    assert [run.returncode for run in runs + [shop.bill()]] == [0] * 4
    shop.assert_all_is_billed()


def test_the_commands_on_the_page(shop):
    shop.open_september(3)
    commands = re.findall(r"^doc/examples/billing.py .*", transcript.page("recipes.md"), re.M)
    for command, left in zip(commands, ("3", "0"), strict=True):
        script, *arguments = command.split()
        process.run(build.SOURCE / script, *arguments, "--port", shop.daemon.port,
                    cwd=shop.database.parent, check=True)
        shop.assert_all_is_billed()
        assert shop.client.ask("count 6") == left


def test_long_ids_names_and_further_levels(shop):
    rows = {
        f"{2**63 - 1}": (2**63 - 1, ""), f"{2**63}": (str(2**63), ""),
        f"{2**63 + 1}": (str(2**63 + 1), ""), "42": (42, ""), '"042"': ("042", ""), '""': ("", ""),
        r'"a-b\x3b\x2c\x3d\x22\x5c\xd1\x97"': ('a-b;,="\\\u0457', ""), r'"\xff"': (b"\xff", ""),
        "77-1": (77, "1"), '77-2-"sms"': (77, '2-"sms"'), '"acme"-"a-b"': ("acme", '"a-b"')}
    shop.client.run_all(f"set 6-{SEPTEMBER}-{key} {units}" for units, key in enumerate(rows))
    for options in ((), ("--seal", SEPTEMBER)):
        assert shop.bill(*options).returncode == 0
        assert shop.sql("SELECT customer, item FROM usage ORDER BY units") == list(rows.values())
    assert shop.client.ask("count 6") == "0"


def test_a_table_of_the_first_release_keeps_its_rows(shop):
    shop.open_september(3)
    shop.sql("CREATE TABLE usage (period INTEGER, customer INTEGER, units INTEGER NOT NULL, "
             "PRIMARY KEY (period, customer))")
    shop.sql(f"INSERT INTO usage VALUES (202608, 1, 50), ({SEPTEMBER}, 1, 1)")
    shop.client.ask(f"inc 6-{SEPTEMBER}-{2**64 - 1} 7")
    shop.charged.update({(202608, 1): 50, (SEPTEMBER, str(2**64 - 1)): 7})
    assert shop.bill().returncode == 0
    shop.assert_all_is_billed()


def test_fractions_stay_exact_in_a_table_that_had_whole_units(shop):
    shop.sql("CREATE TABLE usage (period, customer, item TEXT, units INTEGER NOT NULL, "
             "PRIMARY KEY (period, customer, item))")
    shop.sql("INSERT INTO usage VALUES (202608, '042', '7', 50)")
    amounts = ["0.000123", "-0.1", "9223372036854775806.999999999999999999", 3]
    shop.client.run_all(f"put 6-{SEPTEMBER}-{n} {amount}" for n, amount in enumerate(amounts))
    assert shop.bill("--seal", SEPTEMBER).returncode == 0
    assert shop.sql("SELECT customer, item, units FROM usage ORDER BY period, customer") == [
        ("042", "7", 50), *((n, "", amount) for n, amount in enumerate(amounts))]


def test_a_key_without_a_customer_stops_it_before_anything_is_deleted(shop):
    shop.open_september(3)
    shop.client.ask("inc 6-202608")
    result = shop.bill("--seal", SEPTEMBER)
    assert result.returncode == 1
    assert "6-202608" in result.stderr
    assert shop.client.ask("count 6") == "4"


def test_a_password(make_daemon, tmp_path):
    password_file = tmp_path / "password"
    password_file.write_bytes(b"open sesame\r\n")
    password_file.chmod(0o600)
    shop = Shop(make_daemon("--password-file", password_file).start(), tmp_path / "usage.db")
    assert shop.client.ask("auth open sesame") == "1"
    shop.open_september(3)
    assert "EAU" in shop.bill().stderr
    assert shop.bill("--password-file", password_file).returncode == 0
    shop.assert_all_is_billed()
