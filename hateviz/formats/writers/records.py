"""What every writer takes: a post with the origin of its label, and a folder to fill."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from hateviz.core import photos
from hateviz.core.answers import as_fields
from hateviz.core.errors import BadPhotoError
from hateviz.core.label_rules import in_force
from hateviz.core.posts import Action, Decision, Post

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)
_PHOTO_MISSING = "The photo is missing from the workspace (run `hateviz check`)"


class ExportRecord(NamedTuple):
    """`post` carries the current label. `votes` are the standing ones among `decisions`.

    A `purged` one has only its id: it tells the reader of an earlier export that the post has left.
    """

    post: Post
    original_label: int | None = None
    original_answers: Mapping[str, Any] = {}
    votes: Sequence[Decision] = ()
    decisions: Sequence[Decision] = ()
    notes: Mapping[str, str] = {}
    score: float | None = None
    tags: Sequence[str] = ()
    audit_sample: Mapping[str, Any] | None = None
    purged: bool = False


@dataclass
class ExportFolder:
    """A folder that an export fills before anyone sees it. `name` is the main file, where there is one."""

    folder: Path
    name: str
    photo_folder: str | None = None
    ids_only: bool = False
    detail_labels: Sequence[str] = ()
    meta_keys: Sequence[str] = ()
    scheme: bool = False
    with_purged: bool = False
    model: str | None = None
    threshold: float = 0.5
    photos: int = 0
    left_out: int = 0
    # What the format could not hold, and of how many posts.
    losses: Counter[str] = field(default_factory=Counter)

    def add_photo(self, post: Post, folder: str | None = None, *, common_type: bool = False) -> str | None:
        """Copy the post's photo in, named by its SHA-256. `common_type` turns HEIC into PNG."""
        if post.photo is None or self.photo_folder is None:
            return None
        try:
            suffix = photos.suffix_of(post.photo.path)
            convert = common_type and suffix == ".heic"
            name = f"{folder or self.photo_folder}/{post.photo.digest}{'.png' if convert else suffix}"
            if not (target := self.folder / name).exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                if convert:
                    photos.open_photo(post.photo.path).save(target)
                else:
                    shutil.copyfile(post.photo.path, target)
                self.photos += 1
        except (FileNotFoundError, BadPhotoError):
            self.losses[_PHOTO_MISSING] += 1
            return None
        return name

    def embed_photo(self, post: Post) -> tuple[str, bytes] | None:
        """The photo's name and file, for the format that publishes photos inside its own files."""
        if post.photo is None or self.photo_folder is None:
            return None
        try:
            suffix, content = photos.for_publishing(post.photo.path)
        except (FileNotFoundError, BadPhotoError):
            self.losses[_PHOTO_MISSING] += 1
            return None
        self.photos += 1
        return post.photo.digest + suffix, content

    @contextmanager
    def text_files(self, encoding: str = "utf-8") -> Iterator["TextFiles"]:
        with ExitStack() as stack:
            yield TextFiles(self.folder, encoding, stack)


class TextFiles(dict[str, TextIO]):
    """Opens each file of an export when it is first written to."""

    def __init__(self, folder: Path, encoding: str, stack: ExitStack) -> None:
        self._folder, self._encoding, self._stack = folder, encoding, stack

    def __missing__(self, name: str) -> TextIO:
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        self[name] = self._stack.enter_context(path.open("w", encoding=self._encoding, newline=""))
        return self[name]


def to_json(value: Any) -> str:
    """One line, even for readers that break lines at U+2028."""
    text = _ENCODER.encode(value)
    if text.isascii():
        return text
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")


def votes_of(record: ExportRecord) -> list[dict[str, Any]]:
    return [_said(vote.reviewer, vote) for vote in record.votes]


def ruling_of(record: ExportRecord) -> dict[str, Any] | None:
    """The adjudication in force. It carries all that it settled, since later votes change nothing."""
    rulings = [made for made in in_force(record.decisions) if made.action is Action.ADJUDICATE]
    return _said(rulings[-1].reviewer, record.post, rulings[-1].left_open) if rulings else None


def _said(reviewer: str, what: Decision | Post, left_open: Sequence[str] = ()) -> dict[str, Any]:
    more = {**as_fields(what.answers), "left_open": list(left_open)}
    return {"reviewer": reviewer, "label": what.label} | {key: value for key, value in more.items() if value}
