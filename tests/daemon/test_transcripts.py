"""Every case of tests/transcripts.txt gives exactly the replies shown."""

import pytest

from support import build, transcript

CASES = transcript.sections((build.SOURCE / "tests/transcripts.txt").read_text(), "=")


@pytest.mark.parametrize("name", CASES)
def test_one_request_at_a_time(timed_daemon, clock, name):
    transcript.play(transcript.steps(CASES[name]), timed_daemon.connect(), clock)


@pytest.mark.parametrize("name", CASES)
def test_all_requests_at_once(timed_daemon, name):
    requests, replies = zip(*transcript.steps(CASES[name]))
    assert timed_daemon.connect().pipeline(requests) == list(replies)
