"""A daemon built with other settings of mcr_config.h, and without Lua."""

import pytest

from model.parser import Limits
from model.requests import any_shape, crowded_key
from model.trial import Trial
from redis_port.resp import Resp
from support import build, process
from support.daemon import Daemon

SETTINGS = ("-DMCR_INT_TYPE=int32_t -DMCR_STORAGE_LEVELS_MAX=4 "
            "-DMCR_CONN_RB_SIZE=1024 -DMCR_CONN_WB_SIZE=64")
LIMITS = Limits(bits=32, levels=4, line=1024)
MAX = 2**31 - 1

pytestmark = pytest.mark.xdist_group("one rebuild")


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    flags = "-O0 -fsanitize=address,undefined" if build.sanitized() else "-O0"
    for command in ([build.SOURCE / "configure", f"CPPFLAGS={SETTINGS}", f"CFLAGS={flags}",
                     "--without-lua"],
                    ["make", "-j2", build.RIGGED.name]):
        result = process.run(*command, cwd=folder, timeout=500)
        assert result.returncode == 0, result.stderr
    return folder / build.RIGGED.name


@pytest.fixture
def small(make_daemon, binary, clock):
    return make_daemon(binary=binary, env=clock.env).start()


def test_the_type_of_a_counter(small):
    assert small.ask(f"set 1-1 {MAX};inc 1-1;set 2 {-MAX - 1};dec 2") == f"{MAX};O;{-MAX - 1};O"
    assert small.ask("inc 1-2;sum 1;group 1 1;sum *") == "1;O;O;0"
    assert small.ask(f"set 1 {MAX + 1}") == small.ask(f"set 1 {-MAX - 2}") == "EBS 6"


def test_the_number_of_levels(small):
    assert small.connect().pipeline(["inc 1-2-3-4", "inc 2-2-3-4-5", "group * 4", "group * 5"]) == \
        ["1", "EIS 11", "4=1", "EBS 8"]


def test_the_longest_request(small):
    longest = "inc " + "1".zfill(1019)
    assert small.connect().pipeline([longest, longest + "0", longest * 200, "list *"]) == \
        ["1", "ETL 1024", "ETL 1024", "1=1"]


def test_a_reply_longer_than_the_buffer_is_whole(small):
    client = small.connect()
    client.run_all((f"inc {level}" for level in range(5000)), per_request=50)
    assert client.pipeline(["list *"] * 20) == [",".join(f"{n}=1" for n in range(5000))] * 20


def test_the_redis_port_says_what_the_build_lacks(make_daemon, binary, clock, reserve_port):
    port = reserve_port()
    make_daemon("--redis", f"127.0.0.1:{port}", "--redis-numeric-keys", "on", binary=binary,
                env=clock.env).start()
    with Resp(("127.0.0.1", port)) as resp:
        assert resp.pipeline(["INCR 1-2", "EVAL 'sum 1' 0", "KEYS *"]) == [1, "1", ["1-2"]]
        for command, cause in [("EVAL 'return 1' 0", "without Lua"), ("INCR a", "too few levels"),
                               (f"SET 1-2 {MAX + 1}", "out of range")]:
            assert cause in resp.ask(command).text
    assert "lua" not in process.run("ldd", binary).stdout


@pytest.mark.parametrize("new_key", [crowded_key, any_shape])
def test_against_the_model(small, clock, new_key):
    trial = Trial(small, clock, 1, new_key, LIMITS)
    trial.send_commands(f"inc {trial.requests.key()}" for _ in range(2000))
    trial.wander(rounds=30, requests_per_round=25)
    trial.send(trial.requests.damaged() for _ in range(1000))


@pytest.mark.parametrize("end", [Daemon.stop, Daemon.kill], ids=["data file", "journal"])
class TestDataOfAnotherBuild:
    def test_what_fits_goes_both_ways(self, daemon, binary, end):
        daemon.ask(f"set 1-2-3-4 {MAX};set 2 {-MAX - 1}")
        for turn, daemon.binary in enumerate((binary, build.DAEMON), 1):
            end(daemon)
            assert daemon.start().ask("inc 3;list *") == \
                f"{turn};1-2-3-4={MAX},2={-MAX - 1},3={turn}"

    @pytest.mark.parametrize("key, value, setting", [
        ("7-1", MAX + 1, "mcr_int_t"), ("7-1", -MAX - 2, "mcr_int_t"),
        ("7-2-3-4-5", 1, "MCR_STORAGE_LEVELS_MAX")])
    def test_what_does_not_fit_is_refused_untouched(self, daemon, binary, end, key, value, setting):
        daemon.ask(f"inc 1;set {key} {value};inc 9")
        end(daemon)
        before = daemon.file_contents()
        daemon.binary = binary
        assert setting in daemon.start_refused()
        assert daemon.file_contents() == before

        daemon.binary = build.DAEMON
        assert daemon.start().ask("list *") == f"1=1,{key}={value},9=1"
