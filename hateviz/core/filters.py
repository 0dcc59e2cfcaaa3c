"""Which posts: one description that lists, charts, queues, exports and URLs share."""

from datetime import date
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hateviz.core.errors import BadInputError

SplitName = Literal["train", "dev", "test", "none"]
Label = Literal[0, 1] | None
# True and false positives and negatives.
OutcomeName = Literal["tp", "fp", "tn", "fn"]
Status = Literal["disputed", "escalated", "flagged", "adjudicated"]
STATUSES: tuple[Status, ...] = get_args(Status)
ERRORS: tuple[OutcomeName, ...] = ("fp", "fn")
OUTCOME_NAMES = {"fp": "wrongly flagged", "fn": "hate missed", "tp": "hate caught", "tn": "rightly passed"}


class PostFilter(BaseModel):
    """A post must meet every field that is set, and any one value of a field that has several.

    Scores are the judged ones: out-of-fold for posts that the model trained on. A score at or above
    the threshold says hate, and the threshold defaults to the one in force for the model.
    Naming a model brings its scores along, and leaves out unscored posts only if a condition needs them.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    # Words match from their start, and "quoted words" match whole and in order. A post's id matches too.
    search: str = Field(default="", max_length=1000)
    ids: tuple[str, ...] = Field(default=(), max_length=5000)
    selection: int | None = Field(default=None, ge=0, lt=2**31)
    near_group: int | None = Field(default=None, ge=0, lt=2**63)
    author: str = ""
    splits: tuple[SplitName, ...] = ()
    labels: tuple[Label, ...] = ()
    # A question of the label scheme, and a choice that its answer holds.
    answers: dict[str, str] = {}
    meta: dict[str, Any] = {}
    # Days in UTC, both included. A post with no time counts on the day that it arrived.
    since: date | None = None
    until: date | None = None
    tags: tuple[str, ...] = ()
    has_photo: bool | None = None
    reviewed: bool | None = None
    changed: bool | None = None
    statuses: tuple[Status, ...] = ()
    # Judge `labels` and `outcomes` by the imported label instead of the current one.
    by_original_label: bool = False

    model: str | None = None
    threshold: float | None = None
    outcomes: tuple[OutcomeName, ...] = ()
    min_score: float | None = None
    # Exclusive, so that neighbouring bars share no post; 1 includes 1.
    max_score: float | None = None
    trained_on: bool | None = None
    # Only posts with text that the model could not read.
    unread: bool = False

    other_model: str | None = None
    other_outcomes: tuple[OutcomeName, ...] = ()
    disagree: bool = False

    def but(self, **changes: Any) -> Self:
        return self.model_validate(dict(self) | changes)

    def to_text(self) -> str:
        """Short JSON, for a URL or a column."""
        return self.model_dump_json(exclude_defaults=True)

    @classmethod
    def from_text(cls, text: str) -> Self:
        try:
            return cls.model_validate_json(text or "{}")
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"])) or "filter"
            raise BadInputError(f"That filter cannot be read ({where}: {problem['msg']}).") from None


EVERYTHING = PostFilter.model_construct()


def in_split(split: SplitName | None) -> PostFilter:
    """The posts of one split, or all of them."""
    return PostFilter(splits=(split,) if split else ())


def labelled_in(split: SplitName | None) -> PostFilter:
    """The labelled posts of one split, or of all."""
    return in_split(split).but(labels=(0, 1))


LABELLED_TRAINING = PostFilter(splits=("train", "none"), labels=(0, 1))
