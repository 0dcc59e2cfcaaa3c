"""Watch terms: preview one, add or remove it, and search past and new posts for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Any

from hateviz.core.errors import BadPhotoError, NotFoundError
from hateviz.core.posts import Photo
from hateviz.core.progress import Progress, silent
from hateviz.core.settings import settings
from hateviz.database.posts.reading import Posts
from hateviz.database.workspace import OpenWorkspace
from hateviz.jobs.running import JobRun, job_kind
from hateviz.ml.encoders.photo.ocr import known_lettering, read_lettering
from hateviz.review.store import terms as store
from hateviz.review.store.terms import SWEEPS, Searchable, Sweep
from hateviz.review.terms import Term, terms_in

NEW_TEXTS, PAST_TEXTS, NEW_PHOTOS, PAST_PHOTOS = SWEEPS
BATCH, _PHOTOS_A_BATCH = 2000, 50
Reader = Callable[[Photo], str]

_term = lru_cache(maxsize=4096)(Term)


@dataclass(frozen=True, slots=True)
class TermPreview:
    """`matches` gives the id of each post that holds the term, newest first, and where it holds it.

    `unread` counts the photos whose lettering has not been read yet.
    """

    matches: dict[str, str]
    searched: int
    unread: int

    @property
    def summary(self) -> str:
        unread = f" Photos whose words will be read once it is added: {self.unread:,}." if self.unread else ""
        return f"It matches {len(self.matches):,} of the latest {self.searched:,} posts.{unread}"


@dataclass(frozen=True, slots=True)
class TermCount:
    """Until the term is `searched` for in every past post, `posts` may grow."""

    term: str
    posts: int
    searched: bool

    @property
    def counted(self) -> str:
        return f"{self.posts:,}" if self.searched else f"{self.posts:,} so far"


def preview_term(
    source: Posts, text: str, most: int | None = None, progress: Progress = silent
) -> TermPreview:
    """Search the latest `most` posts, or all. It stores nothing, and runs no OCR."""
    term, mark, searched, unread = [Term(text)], None, 0, 0
    matches = {}
    while (most is None or searched < most) and (
        batch := store.revisions_beyond(source.db, source.dataset, mark, True, BATCH)
    ):
        progress("Searching the posts", searched, min(most or source.dataset.size, source.dataset.size))
        current = [each for each in batch if each.is_current][: most and most - searched]
        lettering = known_lettering([each.photo for each in current if each.photo])
        for each in current:
            words = {False: each.text, True: lettering[each.photo].text if each.photo in lettering else ""}
            if places := {
                in_photo for in_photo in words if words[in_photo] and terms_in(words[in_photo], term)
            }:
                matches[each.post_id] = where(places)
        unread += sum(each.photo is not None and each.photo not in lettering for each in current)
        mark, searched = batch[-1].id, searched + len(current)
    return TermPreview(matches, searched, unread if settings().lettering else 0)


def where(places: set[bool]) -> str:
    """In words. True stands for the photo, and False for the text."""
    return "in " + " and ".join("the photo" if in_photo else "the text" for in_photo in sorted(places))


def add_term(source: Posts, text: str) -> bool:
    """False if it is watched already, in any spelling. `search_all` then finds the past posts."""
    term = Term(text)
    return store.insert_term(source.db, source.dataset, term.text, term.key)


def remove_term(source: Posts, text: str) -> None:
    """Its posts leave the queue, unless they hold another term. Their decisions stay."""
    if not store.delete_term(source.db, source.dataset, Term(text).key):
        raise NotFoundError(f"{source.dataset.name!r} does not watch the term {text!r}.")


def unwatched(source: Posts, words: Sequence[str]) -> list[str]:
    """Those of the words that no watched term matches."""
    terms = [_term(each.term) for each in store.terms_of(source.db, source.dataset)]
    return [word for word in words if not terms_in(word, terms)]


def list_terms(source: Posts) -> list[TermCount]:
    """Oldest first."""
    counts = store.count_matches(source.db, source.dataset)
    return [
        TermCount(each.term, counts.get(each.id, 0), not any(each.marks[s] for s in _sweeps() if s.past))
        for each in store.terms_of(source.db, source.dataset)
    ]


def lettering_of(photo: Photo) -> str:
    """By OCR in this process. A photo whose file is gone or broken has none."""
    try:
        return read_lettering([photo])[0].text
    except BadPhotoError:
        return ""


def search_some(source: Posts, sweep: Sweep, read: Reader = lettering_of) -> int:
    """Take a sweep one batch further, for the terms that it has searched least. Counts the batch."""
    terms = [
        each for each in store.terms_of(source.db, source.dataset) if each.marks[sweep] or not sweep.past
    ]
    if not terms or sweep not in _sweeps():
        return 0
    start = (max if sweep.past else min)(each.marks[sweep] for each in terms)
    batch = store.revisions_beyond(source.db, source.dataset, start, sweep.past, BATCH)
    if sweep.photos:
        counts = accumulate(each.photo is not None for each in batch)
        batch = batch[: sum(count <= _PHOTOS_A_BATCH for count in counts)]
    if batch or sweep.past:
        wanted = [_term(each.term) for each in terms]
        texts = _lettering(source, batch, read) if sweep.photos else {each.id: each.text for each in batch}
        matches = [(at, term.key) for at, text in texts.items() for term in terms_in(text, wanted)]
        store.save_matches(source.db, source.dataset, sweep, terms, batch, matches)
    return len(batch)


def search_all(
    workspace: OpenWorkspace, dataset: str, progress: Progress = silent, sweeps: Sequence[Sweep] = SWEEPS
) -> None:
    """Search all that is not searched yet, also what arrives meanwhile. A stopped run loses one batch."""
    done = dict.fromkeys(sweeps, 0)
    while True:
        source = workspace.posts(dataset)
        for sweep in sweeps:
            if count := search_some(source, sweep):
                done[sweep] += count
                total = max(done[sweep], source.dataset.size) if sweep.past else None
                progress(f"Searching {'photos' if sweep.photos else 'texts'} for terms", done[sweep], total)
                break
        else:
            return


def watch(workspace: OpenWorkspace, dataset: str, text: str, progress: Progress) -> tuple[bool, TermCount]:
    """Add a term and search for it to the end. Gives whether it is new, and its count."""
    is_new = add_term(workspace.posts(dataset), text)
    search_all(workspace, dataset, progress)
    counts = {_term(each.term).key: each for each in list_terms(workspace.posts(dataset))}
    return is_new, counts[_term(text).key]


@job_kind("watch")
def watching_job(run: JobRun, dataset: str) -> dict[str, Any]:
    search_all(run.workspace, dataset, run.progress)
    return {}


def _sweeps() -> list[Sweep]:
    return [each for each in SWEEPS if settings().lettering or not each.photos]


def _lettering(source: Posts, batch: Sequence[Searchable], read: Reader) -> dict[int, str]:
    digests = list({each.photo for each in batch if each.photo})
    known = known_lettering(digests)
    texts = {each: known[each].text if each in known else read(source.photos.photo(each)) for each in digests}
    return {each.id: texts[each.photo] for each in batch if each.photo}
