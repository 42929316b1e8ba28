"""A frozen primary's replicas are frozen too."""


def test_a_failover_does_not_unfreeze(primary, replica):
    assert primary.ask("inc 1;freeze") == "1;1"
    assert replica.ask("unfreeze") == "ERO"
    primary.kill()
    replica.promote()
    assert replica.ask("inc 1") == "ERO"
