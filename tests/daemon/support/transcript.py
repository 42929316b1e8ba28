"""Conversations written as text: `> request`, `< reply` and `# 5 seconds later`."""

import re

from support import build

UNITS = {"second": 1, "hour": 3600, "day": 86400}


def steps(text):
    """The conversation as a list of (request, reply), with the seconds that pass between them."""
    found = []
    for line in text.splitlines():
        mark, rest = line[:1], line[2:].replace(r"\r", "\r").replace(r"\s", " ")
        if mark == ">":
            found.append((rest, None))
        elif mark == "<":
            found[-1] = (found[-1][0], rest)
        elif pause := re.fullmatch(r"# (\d+) (\w+?)s? later", line):
            found.append(int(pause[1]) * UNITS[pause[2]])
        else:
            assert mark in ("", "#"), line
    return found


def play(conversation, client, clock):
    for step in conversation:
        if isinstance(step, int):
            clock.advance(step)
        else:
            assert (step[0], client.ask(step[0])) == step


def sections(text, heading):
    """{title: text} of the parts that begin with a line that matches `heading` and a title."""
    parts = re.split(rf"^{heading} (.*)\n", text, flags=re.M)
    return dict(zip(parts[1::2], parts[2::2]))


def page(name):
    return (build.SOURCE / "doc" / name).read_text()


def examples(name):
    """{heading: conversation} from the `memcounter` code blocks of a page of doc/."""
    found = {title: steps("".join(re.findall(r"```memcounter\n(.*?)```", text, re.S)))
             for title, text in sections(page(name), "##+").items()}
    return {title: conversation for title, conversation in found.items() if conversation}
