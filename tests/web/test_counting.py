import threading
from datetime import timedelta

import pytest
import streamlit as st

from hateviz.core.errors import HatevizError
from hateviz.core.posts import Post
from hateviz.web.widgets import counting
from tests.support import eventually, put


def test_a_large_set_shows_its_last_figures_while_it_is_counted_again(workspace, monkeypatch):
    put(workspace, [Post("a", "a")])
    source, may_end, results = workspace.posts("d"), threading.Semaphore(0), iter([1, 2])

    def count():
        assert may_end.acquire(timeout=120)
        if found := next(results, None):
            return found
        raise HatevizError("The database is gone.")

    def shown():
        return counting.counted(source, "key", count)

    assert counting.counted(source, "key", lambda: "at once") == "at once"
    monkeypatch.setattr(counting, "MOST_COUNTED_AT_ONCE", 0)
    monkeypatch.setattr(counting, "_FRESH_FOR", timedelta())
    assert shown() is None
    may_end.release()
    assert eventually(shown) == shown() == 1
    may_end.release()
    eventually(lambda: shown() == 2)
    may_end.release()
    with pytest.raises(HatevizError, match="is gone"):
        eventually(lambda: shown() != 2)
    st.session_state.clear()
