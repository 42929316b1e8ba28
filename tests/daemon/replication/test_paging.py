"""A replica takes its names' places from the primary, which knows nothing of its pages."""


def test_a_replica_does_not_misplace_a_page_whose_last_name_has_moved(primary, replica):
    primary.ask('inc 1-"a";inc 1-"b";inc 1-"c";inc 1-"d"')
    assert replica.ask("list 1 2") == '1-"a"=1,1-"b"=1'
    primary.ask('del 1-"b";inc 1-"b"')
    assert replica.ask("list 1 4") == '1-"a"=1,1-"c"=1,1-"d"=1,1-"b"=1'
    assert replica.ask('list 1 2 1-"b"') == "I"
