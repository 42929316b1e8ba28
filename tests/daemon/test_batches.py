"""A request's keys are looked up together, before its earlier commands have changed anything."""


def test_a_name_that_an_earlier_command_added_finds_its_place(client):
    """The new name gets an id beside those of branch 1, so it belongs at the start of branch 2."""
    for branch in (1, 2):
        client.ask(";".join(f'inc {branch}-"{branch}.{n}"' for n in range(600)))
    assert client.ask('inc 1-"new";inc 2-"new" 7') == "1;7"
    assert client.ask('get 2-"new";get 2-"2.599";count 2') == "7;1;601"
