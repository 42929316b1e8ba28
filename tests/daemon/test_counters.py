"""get, set, inc and dec."""

import pytest

MAX = 2**63 - 1
MIN = -2**63


def test_a_missing_counter_starts_at_zero(client):
    assert client.ask("get 1;inc 1;dec 2;set 3;inc 4 0;get 4") == "N;1;-1;0;0;0"


def test_each_command_sees_the_ones_before_it(client):
    assert client.ask("set 1 10;inc 1 5;get 1;dec 1 20;get 1;set 1;get 1") == "10;15;15;-5;-5;0;0"


def test_leading_zeros_mean_nothing(client):
    zeros = "0" * 100
    assert client.ask(f"set {zeros}7-00 -{zeros}5;get 7-0;set 8 -0") == "-5;-5;0"


def test_a_key_is_a_counter_or_a_branch(client):
    assert client.ask("set 1-1 5;set 1-2-1 6") == "5;6"
    for key in ("1", "1-2", "1-1-0", "1-2-1-0-0"):
        assert client.ask(f"set {key} 1;inc {key};dec {key};get {key}") == "I;I;I;N"
    assert client.counters() == {"1-1": 5, "1-2-1": 6}


def test_a_result_that_does_not_fit_changes_nothing(client):
    assert client.ask(f"set 1 {MAX};inc 1;dec 1 -1;inc 1 {MAX};get 1") == f"{MAX};O;O;O;{MAX}"
    assert client.ask(f"set 2 {MIN};dec 2;inc 2 -1;inc 2 {MIN};get 2") == f"{MIN};O;O;O;{MIN}"
    assert client.ask(f"set 3 -1;dec 3 {MIN};inc 3 {MIN}") == f"-1;{MAX};-1"


def test_a_write_that_does_not_fit_leaves_no_branch_behind(client):
    assert client.ask(f"dec 1-2-3 {MIN};inc 1") == "O;1"


@pytest.mark.parametrize("sign", [1, -1])
def test_a_value_grows_through_every_width_beside_its_neighbours(client, sign):
    expected = {f"1-{level}": level for level in range(100)}
    client.run_all(f"set {key} {value}" for key, value in expected.items())
    for bits in range(1, 63):
        edge = sign * 2**bits
        assert client.ask(f"set 1-50 {edge - 1};inc 1-50;inc 1-50") == \
            f"{edge - 1};{edge};{edge + 1}"
        assert client.counters() == expected | {"1-50": edge + 1}


def test_sixteen_levels_of_the_largest_number(daemon):
    key = "-".join([str(2**64 - 1)] * 16)
    assert daemon.ask(f"set {key} {MIN}") == str(MIN)
    assert daemon.restart().ask(f"get {key};list *") == f"{MIN};{key}={MIN}"


def test_echo(client):
    assert client.ask("echo 0") == "0"
    assert client.ask("echo 007;") == "7;"
    assert client.ask(f"echo {2**64 - 1};get 1") == f"{2**64 - 1};N"


def test_a_half_sent_line_joined_to_the_next_is_refused_whole(client):
    first = "echo 1;inc 1-23 45;dec 6"
    for cut in range(1, len(first) + 1):
        assert client.ask(first[:cut] + "echo 2;inc 2").startswith("E"), first[:cut]
    assert client.ask("count *") == "0"
