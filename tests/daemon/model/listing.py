"""Judges the order of a `list`, in which the daemon is free to arrange the names."""

import itertools

from model.levels import must_precede


def check_page(shown, matches, limit, after):
    """Fails unless some order that the protocol allows gives this page."""
    assert len(set(shown)) == len(shown) and set(shown) <= set(matches), "a key that is no match"
    assert limit is None or len(shown) <= limit, "more than the limit"
    assert not any(key == after or must_precede(key, after) for key in shown), "not beyond AFTER"
    assert not any(must_precede(later, key) for key, later in itertools.pairwise(shown)), "unsorted"

    for key in set(matches) - set(shown):
        if must_precede(after, key):
            assert len(shown) == limit, f"a short page lacks {key}"
            assert not must_precede(key, shown[-1]), f"{key} is skipped"
