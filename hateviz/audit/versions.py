"""The models that a data set's labels have trained: which is newer than which, and the learning curve."""

from collections.abc import Sequence
from dataclasses import dataclass

from hateviz.audit.evidence import average_precision, roc_auc
from hateviz.audit.held_out import HeldOutSet, held_out_scores, held_out_set
from hateviz.core.intervals import Estimate
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts
from hateviz.database.posts.samples import stored_scores
from hateviz.database.workspace import OpenWorkspace
from hateviz.models import catalogue

MOST_VERSIONS = 12


@dataclass(frozen=True, slots=True)
class Point:
    """One version on the learning curve."""

    model: str
    labels: int
    average_precision: Estimate
    roc_auc: Estimate


@dataclass(frozen=True, slots=True)
class LearningCurve:
    """Every point is measured on the same `posts`, whose `basis` is audit or test."""

    points: Sequence[Point]
    basis: str
    posts: int
    notes: Sequence[str]


def trained_on(workspace: OpenWorkspace, source: Posts) -> dict[StoredModel, int]:
    """Newest first, with how many labels each was given."""
    found = {}
    for model in catalogue.list_models(workspace):
        if catalogue.profile_of(workspace, model).can.trainable and not catalogue.shipped_as(model):
            snapshot = catalogue.manifest_of(workspace, model).snapshot
            if source.dataset.name in snapshot.datasets:
                found[model] = snapshot.counts["train"] + snapshot.counts.get("dev", 0)
    return found


def candidate(workspace: OpenWorkspace, source: Posts) -> StoredModel | None:
    """The newest model for this data set, if it came after the active one."""
    active, trained = catalogue.active_model(workspace), trained_on(workspace, source)
    for model in catalogue.list_models(workspace):
        is_for_it = model in trained or stored_scores(source, model, 1)
        if _age(model) > _age(active) and is_for_it and not catalogue.is_from_paper(model):
            return model
    return None


def predecessor(workspace: OpenWorkspace, model: StoredModel) -> StoredModel | None:
    """The model that it replaced as the active one, or else its parent."""
    is_active = model == catalogue.active_model(workspace)
    return (is_active and catalogue.previous_model(workspace)) or catalogue.parent_of(workspace, model)


def old_and_new(
    workspace: OpenWorkspace, source: Posts, chosen: StoredModel
) -> tuple[StoredModel, StoredModel]:
    """The comparison to open when only one model is named. The workspace must have another."""
    active = catalogue.active_model(workspace)
    others = [model for model in catalogue.list_models(workspace) if model != chosen]
    other: StoredModel | None = active
    if chosen == active:
        own = max((model for model in others if not catalogue.shipped_as(model)), key=_age, default=None)
        other = candidate(workspace, source) or predecessor(workspace, chosen) or own
    if other is None:
        # The new model becomes the chosen one, which retraining starts from, so it stays what it was.
        return others[0], chosen
    old, new = sorted((chosen, other), key=_age)
    return old, new


def learning_curve(
    workspace: OpenWorkspace, source: Posts, samples: Sequence[HeldOutSet] = ()
) -> LearningCurve:
    """On the audit sample, or on test where that says more. A parent from elsewhere has 0 labels."""
    labels = dict(list(trained_on(workspace, source).items())[:MOST_VERSIONS])
    for parent in [catalogue.parent_of(workspace, model) for model in labels]:
        if parent and len(labels) <= MOST_VERSIONS:
            labels.setdefault(parent, 0)
    if not labels:
        return LearningCurve((), "audit", 0, ())
    found = []
    for fair in samples or held_out_set(source):
        models = list(reversed(labels))
        scored = held_out_scores(source, fair, models)
        if scored.mostly_unscored:
            models = [model for model in models if model.name not in scored.mostly_unscored]
            scored = held_out_scores(source, fair, models)
        found.append((scored, models))
    scored, models = max(found, key=lambda each: each[0].sample.information * bool(each[1]))
    if not scored.sample.information:
        return LearningCurve((), scored.name, scored.posts, ())
    points = [
        Point(
            model.name,
            labels[model],
            *(scored.measure(f, at) for f in (average_precision, roc_auc)),
        )
        for at, model in enumerate(models)
    ]
    notes = [f"{model.name} has not scored these posts yet." for model in labels if model not in models]
    return LearningCurve(
        sorted(points, key=lambda point: point.labels),
        scored.name,
        scored.posts,
        [*notes, *scored.notes],
    )


def _age(model: StoredModel) -> tuple[bool, bool, int]:
    """Larger is newer. A starter comes before the team's own models, even if an upgrade added it later."""
    return not catalogue.shipped_as(model), model.name != catalogue.STARTER, model.id
