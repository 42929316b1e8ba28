import pytest

from durability.rig import Rig
from support import build


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path)


@pytest.fixture
def make_rigged(make_daemon, rig, clock):
    """make_rigged(*options) gives a Daemon, not yet started, under the `rig` and the `clock`."""
    yield lambda *options: make_daemon(*options, binary=build.RIGGED, env={**rig.env, **clock.env})
    rig.reset()


@pytest.fixture
def survivor(make_daemon, clock):
    """A second Daemon, not yet started, for files that the first could have left behind."""
    return make_daemon(binary=build.RIGGED, env=clock.env)


@pytest.fixture(params=["second", "always"])
def mode(request):
    return request.param
