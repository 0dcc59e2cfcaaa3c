"""Made-up posts in any number, for measuring speed. Their labels mean nothing."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import accumulate, islice

from hateviz.core.posts import Photo, Post, Split
from hateviz.database.posts.merging import Incoming
from hateviz.database.schema import refresh_statistics
from hateviz.database.workspace import OpenWorkspace
from hateviz.datasets.demo.pictures import draw

DATASET = "generated"
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
WORDS = [first + second + third for first in _SYLLABLES for second in _SYLLABLES for third in ("", "n", "sh")]
# Made-up words alone set off an import's warning about the language. These take the commonest ones' places.
ENGLISH = ["the", "to", "and", "a", "of", "you", "is", "that", "in", "it", "they", "are", *WORDS[12:]]
# Word frequencies follow Zipf's law, so that a search can be for a common word or a rare one.
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
_SPLITS = (*[Split.TRAIN] * 8, Split.DEV, Split.TEST)


def pictures(count: int = 60) -> list[bytes]:
    # No people or pests: the starters learn from these as pictures that change no label.
    subjects = ("house", "flowers")
    return [draw(subjects[number % len(subjects)], number) for number in range(count)]


def posts(count: int, photos: Sequence[Photo] = (), words: Sequence[str] = WORDS) -> Iterator[Post]:
    chance = random.Random(0)
    for number in range(count):
        yield Post(
            id=f"p{number}",
            text=" ".join(chance.choices(words, cum_weights=_ZIPF, k=chance.randint(8, 30))),
            photo=photos[number % len(photos)] if photos else None,
            split=_SPLITS[number % len(_SPLITS)],
            label=int(chance.random() < 0.3),
            meta={"forum": f"f{chance.randrange(12)}"},
        )


def raid_text(number: int) -> str | None:
    """Every twentieth post belongs to one of 200 raids, whose posts differ by a suffix."""
    if number % 20:
        return None
    return f"{' '.join(random.Random(number % 4000).choices(WORDS, k=15))} {number}"


def with_raids(given: Iterator[Post]) -> Iterator[Post]:
    for number, post in enumerate(given):
        yield replace(post, text=text, photo=None) if (text := raid_text(number)) else post


def as_a_forum(given: Iterator[Post], count: int) -> Iterator[Post]:
    """With raids, an author for every twenty posts, and times that fill the year up to now."""
    chance, end = random.Random(1), datetime.now(UTC)
    for number, post in enumerate(with_raids(given)):
        author = f"u{chance.randrange(count // 20)}"
        time = end - timedelta(days=365) * (1 - number / count)
        yield replace(post, time=time, meta={**post.meta, "author": author})


def fill(workspace: OpenWorkspace, count: int, *, raids: bool = False) -> None:
    waiting = posts(count, [workspace.photos.add(picture) for picture in pictures()])
    waiting = with_raids(waiting) if raids else waiting
    with workspace.importing(DATASET, "generated") as writer:
        while batch := list(islice(waiting, 2000)):
            writer.add([Incoming(post) for post in batch])
        writer.publish()
    refresh_statistics(workspace.db)
