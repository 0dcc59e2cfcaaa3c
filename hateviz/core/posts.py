"""The nouns: posts, the decisions that people make on them, and the scores that models give them."""

import hashlib
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

LABEL_NAMES: Mapping[int | None, str] = {1: "hate", 0: "not hate", None: "unlabelled"}
# Ranges of a text, each from its start up to its end, counted in code points.
Marks = tuple[tuple[int, int], ...]
# By the name of a label scheme's question. `hateviz.core.answers` has their shapes.
Answers = Mapping[str, Any]


class Split(StrEnum):
    TRAIN = "train"
    DEV = "dev"
    TEST = "test"


@dataclass(frozen=True, slots=True)
class Photo:
    """A photo file, and the SHA-256 of its bytes in hex."""

    digest: str
    path: Path


@dataclass(frozen=True, slots=True)
class Post:
    """Text, a photo, or both. Labels are 1 (yes), 0 (no) or None (unlabelled).

    `marks` are the parts of the text that people marked as the reason for its label. None is unknown.
    `transcribed` says that the text already is the photo's lettering, so nobody need read it again.
    `near_group` is the number that it shares with its near copies in a workspace.
    """

    id: str
    text: str = ""
    photo: Photo | None = None
    split: Split | None = None
    label: int | None = None
    answers: Answers = field(default_factory=dict)
    time: datetime | None = None
    meta: Mapping[str, Any] = field(default_factory=dict)
    marks: Marks | None = None
    transcribed: bool = False
    near_group: int | None = field(default=None, compare=False)

    @property
    def details(self) -> dict[str, int]:
        """Its answers to yes/no questions, which users and models know as detail labels."""
        return {name: answer for name, answer in self.answers.items() if isinstance(answer, int)}

    @property
    def content_key(self) -> str:
        return content_key(self.text, self.photo.digest if self.photo else None)

    @property
    def copy_key(self) -> str:
        return copy_key(self.text, self.photo.digest if self.photo else None)

    @property
    def evidence_key(self) -> str:
        return evidence_key(self.near_group, self.copy_key)

    @property
    def group_key(self) -> str:
        """What copies share, and one text with other photos."""
        return copy_key(self.text, None) if self.text.strip() else self.copy_key


def evidence_key(near_group: int | None, copy: str) -> str:
    """Posts that share it count as one piece of evidence."""
    return copy if near_group is None else str(near_group)


def side_keys(posts: Sequence[Post]) -> list[str]:
    """Posts with the same digest stay on one side of any split: those of a `group_key` or a `near_group`."""
    keys = [post.group_key for post in posts]
    joined: dict[str, str] = {}
    firsts: dict[int, str] = {}

    def root(key: str) -> str:
        while (above := joined.get(key, key)) != key:
            joined[key], key = joined.get(above, above), above
        return key

    for post, key in zip(posts, keys, strict=True):
        if post.near_group is not None:
            kept, other = root(firsts.setdefault(post.near_group, key)), root(key)
            joined[other] = kept
    return [root(key) for key in keys]


def repeats(posts: Sequence[Post]) -> list[int]:
    """For each post, how many earlier ones are its near copies and have its label."""
    seen: dict[tuple[int | None, int | None], int] = {}
    counts = []
    for post in posts:
        counts.append(count := 0 if post.near_group is None else seen.get((post.near_group, post.label), 0))
        seen[post.near_group, post.label] = count + 1
    return counts


def content_key(text: str, photo_digest: str | None) -> str:
    """32 hex digits that stand for exactly one text with one photo. Workspaces and checkpoints store it."""
    content = f"{photo_digest or ''}\n{text}".encode("utf-8", "surrogatepass")
    return hashlib.sha256(content).hexdigest()[:32]


def copy_key(text: str, photo_digest: str | None) -> str:
    """What makes two posts the same: one photo, and one text but for case, spacing and Unicode's forms.

    No copy of a test post may train, whatever its id or data set.
    """
    return content_key(" ".join(unicodedata.normalize("NFKC", text).casefold().split()), photo_digest)


class Action(StrEnum):
    """What a reviewer did with a post."""

    VOTE = "vote"
    UNSURE = "unsure"
    SKIP = "skip"
    ESCALATE = "escalate"
    ADJUDICATE = "adjudicate"
    UNDO = "undo"


@dataclass(frozen=True, slots=True)
class Decision:
    """One thing that one person did to one revision of a post. Decisions are never changed.

    `id` is chosen by whoever makes the decision, so that sending it twice stores it once.
    `undoes` names the decision that an undo takes back. `seen_model` and `seen_score` say what
    was on screen, and `seen_label` whether the existing label was. `left_open` names the questions
    that were on screen and got no answer.
    """

    id: str
    reviewer: str
    action: Action
    made_at: datetime
    label: int | None = None
    answers: Answers = field(default_factory=dict)
    reason: str = ""
    undoes: str | None = None
    queue: str = ""
    guidelines_version: int | None = None
    seen_model: str | None = None
    seen_score: float | None = None
    seen_label: bool = False
    scheme_version: int | None = None
    left_open: tuple[str, ...] = ()


class Note(StrEnum):
    """What may be stored beside a score, or in its place."""

    ERROR = "error"
    REASON = "reason"
    NO_LETTERING = "no lettering"
    LANGUAGE = "language"
    UNREAD = "unread"


@dataclass(frozen=True, slots=True)
class Score:
    """A model's probability that a post's main label is yes.

    A model memorises its training posts. For those, `trained_on` is set and `out_of_fold` holds
    the score from a copy of the model that did not see the post, where one was computed.
    `signals` are single numbers from inside the model, such as the mean of a gate.

    `language` is that of the passage that gave the score, where the model looks at languages. `unread` says
    what in the post it could not read. Such a post scores at least the threshold, so that a person sees it.
    """

    score: float
    details: Mapping[str, float] = field(default_factory=dict)
    trained_on: bool = False
    out_of_fold: float | None = None
    signals: Mapping[str, float] = field(default_factory=dict)
    language: str | None = None
    unread: str | None = None

    @property
    def judged(self) -> float:
        """The score by which to judge whether the model is wrong about this post."""
        return self.score if self.out_of_fold is None else self.out_of_fold

    def detail_labels(self, threshold: float) -> dict[str, int]:
        """None is yes unless the main label is. Then each is yes if that is more likely than not."""
        flagged = self.score >= threshold
        return {name: int(flagged and chance >= self.score / 2) for name, chance in self.details.items()}
