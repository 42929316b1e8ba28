"""What the outside sees while the data loads."""

import pytest

from durability.rig import Call


def test_no_port_takes_a_connection_until_the_data_is_loaded(make_rigged, make_daemon, rig,
                                                             reserve_port, tmp_path):
    redis, metrics = (("127.0.0.1", reserve_port()) for _ in range(2))
    unix = str(tmp_path / "socket")
    daemon = make_rigged("--redis", "%s:%d" % redis, "--metrics", "%s:%d" % metrics,
                         "--socket", unix)
    with rig.holding(Call.SYNC):
        daemon.launch()
        rig.wait_until_held()
        for address in daemon.address, redis, metrics, unix:
            with pytest.raises(ConnectionRefusedError):
                daemon.connect(address)
        assert "in use" in make_daemon("--socket", unix).start_refused()
    daemon.wait_for_log("for metrics")
    assert daemon.connect(unix).ask("inc 1") == "1"
