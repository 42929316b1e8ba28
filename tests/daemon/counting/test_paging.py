"""Several clients whose pages end on one name, which goes and comes back in another place."""

import pytest

from support.client import pairs

APART = 1 << 16  # the daemon keeps free only one of two places that are so far apart


@pytest.fixture
def client(timed_daemon):
    client = timed_daemon.connect()
    client.run_all(f'inc 1-"n{number}"' for number in range(APART + 2))
    return client


def end_a_page_on_n1(client):
    assert client.ask("list 1 2") == '1-"n0"=1,1-"n1"=1'


def move_n1_to_the_end(client):
    """Another name takes its place, and then a page ends on it where it has come back."""
    client.ask(f"list 1 {APART + 2}")
    assert client.ask('inc 2-"n0";del 1-"n1";inc 2-"other";inc 1-"n1"') == "1;1;1;1"
    assert list(pairs(client.ask(f"list 1 {APART + 2}")))[-1] == '1-"n1"'


def test_neither_client_is_misplaced_and_both_can_start_again(client):
    end_a_page_on_n1(client)
    move_n1_to_the_end(client)
    assert client.ask('list 1 1 1-"n1";list 1 1 1-"n1";list 1 1 1-"n1"') == "I;I;I"
    client.ask(f"list 1 {APART + 2}")
    assert client.ask('inc 1-"last";list 1 1 1-"n1"') == '1;1-"last"=1'


def test_a_client_that_has_gone_on_leaves_no_doubt(client):
    end_a_page_on_n1(client)
    assert client.ask('list 1 1 1-"n1"') == '1-"n2"=1'
    move_n1_to_the_end(client)
    assert client.ask('inc 1-"last";list 1 1 1-"n1"') == '1;1-"last"=1'


def test_one_of_two_clients_going_on_does_not_speak_for_the_other(client):
    end_a_page_on_n1(client)
    end_a_page_on_n1(client)
    assert client.ask('list 1 1 1-"n1"') == '1-"n2"=1'
    move_n1_to_the_end(client)
    assert client.ask('list 1 1 1-"n1"') == "I"


def test_a_client_that_never_returns_is_given_up_after_ten_minutes(client, clock):
    end_a_page_on_n1(client)
    move_n1_to_the_end(client)
    clock.advance(601)
    assert client.ask('inc 1-"last";list 1 1 1-"n1"') == '1;1-"last"=1'
