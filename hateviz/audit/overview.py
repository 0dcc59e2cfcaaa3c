"""Where a data set stands in the loop, and the one thing to do next."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hateviz.audit import versions
from hateviz.audit.held_out import held_out_set
from hateviz.audit.prevalence import Prevalence, prevalence
from hateviz.audit.sample import MOST_UNASKED, USUAL_SIZE, AuditLabels, audit_labels
from hateviz.audit.store.labels import count_labels, count_trainable
from hateviz.audit.verdict import Judgement, judge
from hateviz.core.filters import PostFilter
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts
from hateviz.database.workspace import OpenWorkspace
from hateviz.models.catalogue import active_model
from hateviz.models.scoring import count_unscored

# Fewer new labels than this seldom change a model by enough to measure.
LABELS_PER_ROUND = 200
# Past this, labels do more good in training than in settling a small difference.
_MOST_AUDIT_LABELS = 3 * USUAL_SIZE
_MOST_UNREACHED = 0.02


@dataclass(frozen=True, slots=True)
class NextStep:
    """The button opens the page `action` with `params`, or else scores with `model` or promotes it."""

    title: str
    why: str
    button: str
    action: str
    params: Mapping[str, str] = field(default_factory=dict)
    model: StoredModel | None = None


FIRST_STEP = NextStep("Import posts", "They need no labels. A table or a folder will do.", "Import", "data")


@dataclass(frozen=True, slots=True)
class Trial:
    """The verdict on one model against the one before it."""

    old: StoredModel
    new: StoredModel
    judgement: Judgement


@dataclass(frozen=True, slots=True)
class Overview:
    """`record` judges the active model against the one before it, and `trial` a newer one against it."""

    labelled: int
    audited: int
    prevalence: Prevalence
    active: StoredModel
    record: Trial | None
    trial: Trial | None
    curve: versions.LearningCurve
    step: NextStep


def overview(workspace: OpenWorkspace, source: Posts) -> Overview:
    """A data set's counts, prevalence and verdicts, and the next step."""
    audit, active = audit_labels(source), active_model(workspace)
    before, newer = versions.predecessor(workspace, active), versions.candidate(workspace, source)
    fair = held_out_set(source, audit)
    record, trial = (
        Trial(old, new, judge(source, old, new, fair)) if old and new else None
        for old, new in ((before, active), (active, newer))
    )
    labelled = count_labels(source.db, source.dataset)[0]
    has_test = source.count(PostFilter(splits=("test",), labels=(0, 1)), most=1)
    found = prevalence(source, audit)
    step = (
        _scoring(workspace, source, [active, newer] if newer else [active])
        or (None if has_test and found.basis == "labels" else _auditing(source, audit))
        or (trial and _deciding(trial, len(audit.posts)))
        or _improving(workspace, source, labelled)
    )
    curve = versions.learning_curve(workspace, source, fair)
    return Overview(labelled, len(audit.posts), found, active, record, trial, curve, step)


def _scoring(workspace: OpenWorkspace, source: Posts, models: list[StoredModel]) -> NextStep | None:
    for model in models:
        if unscored := count_unscored(workspace, model.name, source.dataset.name):
            why = "Scores order the queues, and help the audit sample to find rare hate."
            return NextStep(
                f"Score {unscored:,} posts with {model.name}", why, "Score them", "score", model=model
            )
    return None


def _auditing(source: Posts, audit: AuditLabels) -> NextStep | None:
    size = source.dataset.size
    more = min(USUAL_SIZE, int(MOST_UNASKED * size)) - len(audit.posts)
    why = (
        "Chance picks these posts, and you label them with no score in sight. They tell how much hate there "
        "is, and later whether a new model is better."
    )
    if audit.posts and audit.unreached > _MOST_UNREACHED * size:
        more = max(more, 10, round(USUAL_SIZE * audit.unreached / size))
        why = f"{audit.unreached:,} posts have arrived that the audit sample does not speak for yet."
    return _audit_step(more, why) if more > 0 and _has_unreviewed(source) else None


def _deciding(trial: Trial, audited: int) -> NextStep | None:
    judgement, name = trial.judgement, trial.new.name
    if judgement.verdict == "better":
        why = "It will order the queues and answer the API. You can roll back."
        return NextStep(f"Promote {name}", why, "Promote", "promote", model=trial.new)
    if 0 < judgement.more_labels <= min(USUAL_SIZE, judgement.posts_left, _MOST_AUDIT_LABELS - audited):
        return _audit_step(judgement.more_labels, f"They should decide whether {name} is better.")
    return None


def _improving(workspace: OpenWorkspace, source: Posts, labelled: int) -> NextStep:
    latest = next(iter(versions.trained_on(workspace, source)), None)
    new = count_trainable(source.db, source.dataset, latest.created_at if latest else None)
    wanted = min(LABELS_PER_ROUND, max(1, source.dataset.size // 10))
    more = wanted - new
    # A round falls a little short, since audit posts are mixed into it.
    if more > wanted / 5 and labelled < source.dataset.size:
        why = "A model learns most from the posts that it is least sure about. Retraining comes next."
        return NextStep(
            f"Label {more:,} uncertain posts",
            why,
            "Label them",
            "review",
            {"queue": "uncertain", "goal": str(more)},
        )
    if new:
        why = "The new model is compared with the old one, which stays active until you promote the new."
        title = f"Retrain with {new:,} {'new ' if latest else ''}labels"
        return NextStep(title, why, "Retrain", "models", {"view": "train"})
    if _has_unreviewed(source):
        why = "Every post has a label. Where the model disagrees with one, the label may be wrong."
        return NextStep("Review the model's errors", why, "Review them", "review", {"queue": "errors"})
    why = "Every post has been reviewed, and no label is waiting to be learned."
    return NextStep("Export the labels", why, "Export", "data", {"view": "export"})


def _audit_step(more: int, why: str) -> NextStep:
    return NextStep(
        f"Label {more:,} posts of the audit sample",
        why,
        "Label them",
        "review",
        {"queue": "audit", "goal": str(more)},
    )


def _has_unreviewed(source: Posts) -> bool:
    return bool(source.count(PostFilter(reviewed=False), most=1))
