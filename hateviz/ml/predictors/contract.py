"""What every kind of model gives. A model is a folder, and describing it needs no torch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from hateviz.core.errors import BadInputError
from hateviz.core.posts import Post, Score
from hateviz.core.progress import Progress, silent

# Of a model that brings none of its own.
THRESHOLD = 0.5


@dataclass(frozen=True, slots=True)
class Capabilities:
    """With `features`, a model's own encoders find precedents.

    With `reasons`, it says in words why it gave a score.
    """

    scores_new_posts: bool = True
    reads_photos: bool = False
    reads_lettering: bool = False
    attention: bool = False
    gates: bool = False
    gradients: bool = False
    deletion: bool = False
    evidence: bool = False
    features: bool = False
    heat_map: bool = False
    reasons: bool = False
    trainable: bool = False


_LACKING = {
    "scores_new_posts": "It cannot score a new or changed post",
    "reads_photos": "It does not read photos",
    "reads_lettering": "It does not read the lettering in photos",
    "attention": "It shows no attention over words",
    "gates": "It has no gates",
    "gradients": "It has no gradients for words",
    "deletion": "Its words are not deleted one by one",
    "evidence": "Its score is not a sum of evidence",
    "features": "It has no precedents",
    "heat_map": "It has no heat map",
    "reasons": "It gives no reasons in words",
    "trainable": "It cannot be trained on",
}


@dataclass(frozen=True, slots=True)
class Profile:
    """`id` is a digest of all that makes the scores. `gates` says what each gate means.

    `nature` ends the sentence "This model is ...". Posts leave the machine if `sends_posts_to` is set.
    """

    kind: str
    id: str
    name: str
    description: str
    can: Capabilities
    nature: str
    threshold: float = THRESHOLD
    parent: str | None = None
    parent_id: str | None = None
    gates: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    sends_posts_to: str | None = None

    def lacks(self, *capabilities: str) -> str:
        """The line that stands in for panels which this model cannot fill. Empty if it can fill all."""
        lacking = " ".join(f"{_LACKING[each]}." for each in capabilities if not getattr(self.can, each))
        return lacking and f"This model is {self.nature}. {lacking}"


@dataclass(frozen=True, slots=True)
class Prediction:
    """A score, or else the `error` that says why this post has none.

    An `outage` is no fault of the post's. `tokens` counts those that were sent and received.
    """

    score: Score | None = None
    error: str = ""
    outage: bool = False
    reason: str = ""
    tokens: tuple[int, int] = (0, 0)

    @property
    def why_unscored(self) -> str:
        """Empty where the score is the model's reading of the whole post."""
        return (self.score.unread or "") if self.score else self.error

    def sure(self) -> Score:
        if self.score is None:
            raise BadInputError(self.error)
        return self.score


def no_text() -> Prediction:
    return Prediction(error="The post has no text, and this model reads only text.")


class Predictor(Protocol):
    """Gives posts a score. Its `profile` says what else it can do."""

    profile: Profile

    def predict(
        self, posts: Sequence[Post], progress: Progress = silent, *, cache: bool = True
    ) -> list[Prediction]:
        """One a post, in order. Without `cache`, nothing about these posts is kept."""


@dataclass(frozen=True, slots=True)
class PredictorKind:
    """A folder that holds `file` is of this kind. `load` takes the folder and a device.

    A data set's scores are stored after each `batch` posts.
    """

    name: str
    title: str
    file: str
    describe: Callable[[Path], Profile]
    load: Callable[[Path, str], Predictor]
    batch: int = 512
    needs_torch: bool = True
