"""Every case of tests/transcripts.txt gives exactly the replies shown."""

import pytest

from support import build


def read_cases():
    cases = {}
    for line in (build.SOURCE / "tests/transcripts.txt").read_text().splitlines():
        mark, text = line[:1], line[2:].replace(r"\r", "\r").replace(r"\s", " ")
        if mark == "=":
            requests, replies = cases[text] = ([], [])
        elif mark == ">":
            requests.append(text)
        elif mark == "<":
            replies.append(text)
    assert cases
    return [pytest.param(*case, id=name) for name, case in cases.items()]


every_case = pytest.mark.parametrize("requests, replies", read_cases())


@every_case
def test_one_request_at_a_time(timed_daemon, requests, replies):
    client = timed_daemon.connect()
    assert [client.ask(request) for request in requests] == replies


@every_case
def test_all_requests_at_once(timed_daemon, requests, replies):
    assert timed_daemon.connect().pipeline(requests) == replies
