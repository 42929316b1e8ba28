"""top, rank and distinct have no limit on the number of groups."""

import random
import uuid

from support.client import pairs

GROUPS = 2_100_000


def test_over_two_million_groups(client):
    client.run_all((f"inc 1-1-{level}" for level in range(GROUPS)), per_request=3000)
    client.ask("inc 1-1-777 9;inc 1-2-5 20")
    assert client.ask("top 1-1 3 2;rank 1-1 3 2000000;distinct 1-1 3") == (
        f"777=10,0=1;2000001;{GROUPS}")
    assert client.ask("top 1 3 2;rank 1 3 777;distinct 1 3") == f"5=21,777=10;2;{GROUPS}"


def test_a_long_top_is_in_order_to_its_end(client):
    totals = {f'"n{level}"': level * 7919 % 100 for level in range(5000)}
    client.run_all(f"set 1-{name} {total}" for name, total in totals.items())
    ranked = sorted(totals, key=lambda name: (-totals[name], name))
    assert list(pairs(client.ask("top 1 2 4500"))) == ranked[:4500]


def test_uuids_and_hashes_are_in_the_order_of_their_bytes(client):
    rng = random.Random(2)
    digits = [f"{rng.getrandbits(bits):032x}" for bits in (128, 20) for _ in range(1000)]
    names = {*digits, *(str(uuid.UUID(each)) for each in digits), *map(str.upper, digits)}
    spelled = [f'"{name}"' for name in sorted(names)]
    client.run_all(f"inc 1-{name}" for name in rng.sample(spelled, len(spelled)))
    assert list(pairs(client.ask("group 1 2"))) == spelled
    assert list(pairs(client.ask("top 1 2 9999"))) == spelled


def test_names_that_start_alike_are_in_the_order_of_their_bytes(client):
    rng = random.Random(1)
    pieces = ["/products/", "/products/shoes/", "/blog/2026/", "a", "b", "\0", "\0" * 9]
    names = {"".join(rng.choices(pieces, k=rng.randint(1, 7))) for _ in range(20_000)}
    names |= {"z" + "\0" * zeros for zeros in range(100)}
    spelled = ['"%s"' % name.replace("\0", r"\x00") for name in sorted(names)]
    client.run_all(f"inc 1-{name}" for name in rng.sample(spelled, len(spelled)))
    assert list(pairs(client.ask("group 1 2"))) == spelled
