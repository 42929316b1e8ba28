"""The protocol page and the recipes say what the daemon does."""

import re

import pytest

from model.parser import GRAMMAR
from support import build, process, transcript

PROTOCOL = transcript.examples("protocol.md")
RECIPES = transcript.examples("recipes.md")


def first_column(expression):
    return set(re.findall(rf"^\| `({expression})[ `]", transcript.page("protocol.md"), re.M))


def test_the_options_in_the_help_are_those_on_the_page():
    usage = process.run(build.DAEMON, "-h").stdout
    assert re.findall(r"^\| `(-.*?)` \|", transcript.page("protocol.md"), re.M) == re.findall(
        r"^  (-[\w-]+(?: [A-Z:=,.]+)?) ", usage, re.M)


def test_the_settings_of_the_build_are_on_the_page():
    header = (build.SOURCE / "src/mcr_config.h").read_text()
    assert first_column(r"MCR_\w+") == set(re.findall(r"#ifndef (\w+)\n#define \1 ", header))


def test_the_commands_in_the_source_are_those_on_the_page_and_in_the_model():
    table = (build.SOURCE / "src/exec/command.c").read_text()
    names = set(re.findall(r'\.name = "([a-z]+)",', table))
    assert first_column("[a-z]+") == names | {"auth"}
    assert names == {*GRAMMAR, "stats", "freeze", "unfreeze"}


@pytest.mark.parametrize("heading", PROTOCOL)
def test_example_of_the_protocol(timed_daemon, clock, heading):
    transcript.play(PROTOCOL[heading], timed_daemon.connect(), clock)


@pytest.mark.parametrize("heading", RECIPES)
def test_recipe_works_and_leaves_no_marker_behind(timed_daemon, clock, heading):
    client = timed_daemon.connect()
    transcript.play(RECIPES[heading], client, clock)
    clock.advance(90 * 86400)
    kept = re.findall(r'^\| `([\w"]+).*\| until deleted \|$', transcript.page("recipes.md"), re.M)
    assert {key.partition("-")[0] for key in client.counters()} <= set(kept)


def test_the_session_in_the_readme(client):
    session = re.findall(r"\$ echo '(.*)' \| nc .*\n +(.*)", (build.SOURCE / "README").read_text())
    assert session and [(request, client.ask(request)) for request, _ in session] == session
