import asyncio

import pytest
from starlette.exceptions import HTTPException

from hateviz.core.errors import WorkspaceError
from hateviz.web.http.batching import Batcher


def run_together(requests, most_waiting=100):
    """Each request is a key and its items. Returns their answers, and the batches that were worked on."""
    batches = []

    def work(key, items):
        batches.append((key, "".join(items)))
        if "!" in items:
            raise WorkspaceError("It broke.")
        return [item.upper() for item in items]

    async def send():
        batcher = Batcher(work, lambda _, item: len(item), size=4, most_waiting=most_waiting)
        answers = await asyncio.gather(*(batcher.run(*each) for each in requests), return_exceptions=True)
        assert await batcher.run("m", "zzzzz") == list("ZZZZZ")
        return answers

    return asyncio.run(send()), batches[:-2]


def test_clients_share_batches_and_a_short_request_overtakes_a_long_one():
    answers, batches = run_together([("m", "abcdefgh"), ("m", "x"), ("other", "q"), ("m", "y")])
    assert answers == [list("ABCDEFGH"), ["X"], ["Q"], ["Y"]]
    assert [items for key, items in batches if key == "m"] == ["axyb", "cdef", "gh"]


def test_a_failed_batch_fails_only_its_own_requests_and_their_rest_is_dropped():
    answers, batches = run_together([("m", "!bc"), *[("m", each) for each in "defgh"]])
    assert [isinstance(each, WorkspaceError) for each in answers] == [True] * 4 + [False] * 2
    assert [items for _, items in batches] == ["!def", "gh"]


def test_a_full_queue_refuses_long_requests_and_still_takes_short_ones():
    (first, refused, short), _ = run_together([("m", "a" * 9), ("m", "b" * 5), ("m", "c")], most_waiting=8)
    assert (first, short) == (["A"] * 9, ["C"])
    with pytest.raises(HTTPException, match="429"):
        raise refused
