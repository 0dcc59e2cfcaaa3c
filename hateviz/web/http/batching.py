"""Requests wait for slow work here, without holding one of the threads that every other request needs."""

import asyncio
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from hateviz.web.http.routing import busy

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_REQUESTS = 128
_for_people = ThreadPoolExecutor(4)


async def in_turn(work: Callable[[], Result]) -> Result:
    """For what one person asks of a model."""
    return await asyncio.get_running_loop().run_in_executor(_for_people, work)


@dataclass(eq=False)
class _Request(Generic[Item, Result]):
    left: deque[Item]
    answer: asyncio.Future[list[Result]]
    results: list[Result] = field(default_factory=list)


class Batcher(Generic[Key, Item, Result]):
    """Gathers the items of requests with the same key into batches of about `size`, by weight.

    A batch is whatever came while the last one ran, so a lone request never waits for company. Requests
    give their items in turn, so a short one is not held up by a long one.
    """

    def __init__(
        self,
        work: Callable[[Key, list[Item]], Sequence[Result]],
        weigh: Callable[[Key, Item], float],
        *,
        size: int,
        most_waiting: int,
    ) -> None:
        self._work, self._weigh, self._size, self._most_waiting = work, weigh, size, most_waiting
        self._threads = ThreadPoolExecutor(4)
        self._lines: dict[Key, deque[_Request[Item, Result]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._weights: list[float] = []

    async def run(self, key: Key, items: Sequence[Item]) -> list[Result]:
        """One result for each of at least one item. Answers 429 where too much is waiting."""
        weight = sum(self._weigh(key, item) for item in items)
        too_heavy = weight > self._size and sum(self._weights) >= self._most_waiting
        if too_heavy or len(self._weights) >= MOST_REQUESTS:
            raise busy()
        if key not in self._lines:
            self._lines[key] = deque()
            self._tasks.add(task := asyncio.create_task(self._serve(key)))
            task.add_done_callback(self._tasks.discard)
        request: _Request[Item, Result] = _Request(deque(items), asyncio.get_running_loop().create_future())
        self._lines[key].append(request)
        self._weights.append(weight)
        try:
            return await request.answer
        finally:
            self._weights.remove(weight)

    async def _serve(self, key: Key) -> None:
        while batch := self._take(key):
            requests, items = zip(*batch, strict=True)
            try:
                loop = asyncio.get_running_loop()
                results = await loop.run_in_executor(self._threads, self._work, key, list(items))
                for request, result in zip(requests, results, strict=True):
                    request.results.append(result)
            except Exception as error:
                for request in requests:
                    if not request.answer.done():
                        request.answer.set_exception(error)
            for request in requests:
                if not request.left and not request.answer.done():
                    request.answer.set_result(request.results)
        del self._lines[key]

    def _take(self, key: Key) -> list[tuple[_Request[Item, Result], Item]]:
        line, batch, weight = self._lines[key], [], 0.0
        while line and weight < self._size:
            if not (request := line.popleft()).answer.done():
                batch.append((request, item := request.left.popleft()))
                weight += self._weigh(key, item)
                if request.left:
                    line.append(request)
        return batch
