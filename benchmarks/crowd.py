"""Reviewers without a browser, and a pipeline that keeps sending posts. They call what the desk calls."""

import random
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from benchmarks import generated

SECONDS_A_POST = 2.0
POSTS_A_SECOND = 50
_IN_HAND, _REFILL_AT, _COUNT_SECONDS = 12, 8, 20


@dataclass
class Tally:
    decisions: list[float] = field(default_factory=list)
    fetches: list[float] = field(default_factory=list)
    groups: list[int] = field(default_factory=list)
    posts: int = 0
    failures: list[Exception] = field(default_factory=list)
    seconds: float = 0


@contextmanager
def crowd(server, reviewers: int) -> Iterator[Tally]:
    """`decisions` and `fetches` hold the seconds that each took, and `groups` the sizes of those decided."""
    stop, tally = threading.Event(), Tally()

    def guarded(work, *arguments) -> None:
        try:
            work(server, stop, tally, *arguments)
        except Exception as failure:
            tally.failures.append(failure)

    work = [(_send,), *((_review, number) for number in range(reviewers))]
    threads = [threading.Thread(target=guarded, args=each) for each in work]
    started = time.monotonic()
    for thread in threads:
        thread.start()
    try:
        yield tally
    finally:
        stop.set()
        for thread in threads:
            thread.join()
        tally.seconds = time.monotonic() - started
    if tally.failures:
        raise tally.failures[0]


def _review(server, stop: threading.Event, tally: Tally, number: int) -> None:
    chance, place = (
        random.Random(number),
        {"dataset": generated.DATASET, "queue": "all", "tab": f"{number:x}"},
    )
    cards, kept, counted = [], {}, 0.0
    with server.client(headers={"x-hateviz-reviewer": f"Crowd {number}"}) as client:

        def call(route: str, body: dict) -> dict:
            return client.post(f"/api/review/{route}", json=body).raise_for_status().json()

        stop.wait(chance.uniform(0, 5))
        while not stop.wait(chance.uniform(0.5, 1.5) * SECONDS_A_POST):
            if len(cards) <= _REFILL_AT:
                wanted = {"want": _IN_HAND - len(cards), "holding": [card["id"] for card in cards]}
                started = time.monotonic()
                answer = call("next", place | wanted | kept | {"model": "starter"})
                tally.fetches.append(time.monotonic() - started)
                cards, kept = cards + answer["cards"], {name: answer[name] for name in ("bookmark", "stamp")}
            if time.monotonic() - counted > _COUNT_SECONDS:
                call("progress", place)
                counted = time.monotonic()
            if cards:
                card = cards.pop(0)
                vote = {"id": secrets.token_hex(8), "post": card["id"], "action": "vote", "label": number % 2}
                vote |= {"queue": "audit"} if card["blind"] else {}
                asked = place | {"post": card["id"], "revision": card["revision"]}
                if card["group"] and call("copies", asked)["count"]:
                    copies = [row["id"] for row in call("copies", asked | {"take": True})["rows"]]
                    vote["copies"] = [{"post": copy} for copy in copies]
                    cards = [other for other in cards if other["id"] not in copies]
                    tally.groups.append(1 + len(copies))
                started = time.monotonic()
                assert call("decisions", {"decisions": [place | vote]})["stored"]
                tally.decisions.append(time.monotonic() - started)


def _send(server, stop: threading.Event, tally: Tally) -> None:
    chance, started = random.Random(0), time.monotonic()
    with server.client() as client:
        while not stop.wait(max(0, started + tally.posts / POSTS_A_SECOND - time.monotonic())):
            posts = [
                {
                    "id": f"new{number}",
                    "text": generated.raid_text(number) or " ".join(chance.choices(generated.WORDS, k=12)),
                    "thread": number // 20,
                }
                for number in range(tally.posts, tally.posts + POSTS_A_SECOND)
            ]
            client.post(
                f"/api/v1/datasets/{generated.DATASET}/posts", json={"posts": posts}
            ).raise_for_status()
            tally.posts += len(posts)
