"""What configure and quickstart say on a machine that lacks something."""

from pathlib import Path

import pytest

from support import build, process

OPTIONAL = {"systemd": "ac_cv_header_systemd_sd_daemon_h=no", "lua": "ac_cv_header_sha1_h=no",
            "hiredis": "ac_cv_header_hiredis_hiredis_h=no"}


def configure(folder, *options):
    return process.run(build.SOURCE / "configure", "--quiet", *options, cwd=folder)


def quickstart_without(tools, folder, **env):
    """Runs `quickstart run` with a PATH that has neither apt nor those tools."""
    (folder / "bin").mkdir()
    for program in Path("/usr/bin").iterdir():
        if program.name not in ("apt-get", *tools):
            (folder / "bin" / program.name).symlink_to(program)
    return process.run(build.SOURCE / "quickstart", "run", "-t", env={
        "PATH": folder / "bin", "MEMCOUNTER_BUILD": folder / "build", **env})


def test_configure_ends_with_what_is_in_and_what_is_out(tmp_path):
    result = configure(tmp_path, "--without-systemd", OPTIONAL["hiredis"])
    assert result.returncode == 0
    assert result.stdout.splitlines()[-3:] == ["  out: the systemd service (--without-systemd)",
                                               "  in:  Lua scripts on the Redis port",
                                               "  out: memcounter-tool import (needs hiredis)"]


@pytest.mark.parametrize("name", OPTIONAL)
def test_with_makes_a_missing_library_an_error(tmp_path, name):
    result = configure(tmp_path, f"--with-{name}", OPTIONAL[name])
    assert result.returncode != 0 and f"--with-{name} needs" in result.stderr


def test_quickstart_without_apt_names_the_missing_libraries(tmp_path):
    (tmp_path / "site").write_text("ac_cv_header_Judy_h=no ac_cv_header_xxhash_h=no\n")
    result = quickstart_without([], tmp_path, CONFIG_SITE=tmp_path / "site")
    assert result.returncode != 0
    assert "these libraries are missing: Judy, xxHash 0.8 or later\n" in result.stderr


def test_quickstart_without_apt_names_the_missing_tools(tmp_path):
    result = quickstart_without(["cc", "make"], tmp_path)
    assert result.returncode == 1 and "first install cc make," in result.stderr
