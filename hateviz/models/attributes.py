"""Which model answers for each of Perspective's attributes and OpenAI's categories."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from hateviz.core.errors import BadInputError
from hateviz.core.posts import Post
from hateviz.core.progress import Progress, silent
from hateviz.database.models import StoredModel
from hateviz.database.settings import get_setting, set_setting
from hateviz.database.workspace import OpenWorkspace
from hateviz.ml.predictors import classifier
from hateviz.ml.predictors.classifier import ClassifierRecord, HubClassifier
from hateviz.ml.predictors.contract import THRESHOLD, Prediction, Predictor
from hateviz.models.catalogue import active_model, folder_of, get_model, list_models, profile_of
from hateviz.models.explaining import predict_posts
from hateviz.models.inference import infer_in

_MAIN = ("TOXICITY", "SEVERE_TOXICITY", "IDENTITY_ATTACK", "INSULT", "PROFANITY", "THREAT")
_BRIDGING = ("AFFINITY", "COMPASSION", "CURIOSITY", "NUANCE", "PERSONAL_STORY", "REASONING", "RESPECT")
PERSPECTIVE = (
    *_MAIN,
    *("SEXUALLY_EXPLICIT", "FLIRTATION", "ATTACK_ON_AUTHOR", "ATTACK_ON_COMMENTER", "INCOHERENT"),
    *("INFLAMMATORY", "LIKELY_TO_REJECT", "OBSCENE", "SPAM", "UNSUBSTANTIAL"),
    *(f"{name}_EXPERIMENTAL" for name in (*_MAIN, *_BRIDGING)),
)
OPENAI = (
    *("harassment", "harassment/threatening", "hate", "hate/threatening", "illicit", "illicit/violent"),
    *("self-harm", "self-harm/instructions", "self-harm/intent", "sexual", "sexual/minors"),
    *("violence", "violence/graphic"),
)
FROM_ACTIVE = ("IDENTITY_ATTACK", "hate")
ASSIGNABLE = tuple(name for name in (*PERSPECTIVE, *OPENAI) if name not in FROM_ACTIVE)
# By attribute: a model's id, and then the name and column of an output that is not its own.
_SETTING = "attribute_models"


@dataclass(frozen=True, slots=True)
class Assignment:
    """A classifier answers with one `output`, which is in this `column`.

    `runs_as` is the model that is loaded for it. Classifiers with the same weights share one.
    """

    attribute: str
    model: StoredModel
    threshold: float
    reads_photos: bool
    runs_as: StoredModel
    output: str | None = None
    column: int | None = None


def assignments(workspace: OpenWorkspace) -> dict[str, Assignment]:
    """By attribute, for those that have a model."""
    by_id = {model.id: model for model in list_models(workspace)}
    chosen: dict[str, Any] = dict.fromkeys(FROM_ACTIVE, (active_model(workspace).id,))
    chosen |= get_setting(workspace.db, _SETTING, {})
    found: dict[str, Assignment] = {}
    loaded: dict[str, StoredModel] = {}
    for name, (model_id, *other_output) in chosen.items():
        if (model := by_id.get(model_id)) is None:  # It was deleted at the moment that it was assigned.
            continue
        if record := _classifier_record(workspace, model):
            output, column = other_output or (record.output, record.column)
            threshold = THRESHOLD if other_output else model.threshold
            runs_as = loaded.setdefault(record.weights, model)
            found[name] = Assignment(name, model, threshold, False, runs_as, output, column)
        else:
            can = profile_of(workspace, model).can
            found[name] = Assignment(name, model, model.threshold, can.reads_photos, model)
    return found


def outputs_of(workspace: OpenWorkspace, model: StoredModel) -> dict[str, int]:
    """A classifier's columns by name. Any other model has only its score."""
    record = _classifier_record(workspace, model)
    return record.outputs(folder_of(workspace, model)) if record else {}


def assign(workspace: OpenWorkspace, attribute: str, model: str, output: str | None = None) -> None:
    """`output` picks another output of a classifier than the one that it was added with."""
    _check(attribute)
    stored = get_model(workspace, model)
    if line := profile_of(workspace, stored).lacks("scores_new_posts"):
        raise BadInputError(line)
    chosen: list[int | str] = [stored.id]
    record = _classifier_record(workspace, stored)
    if output and not (record and record.output == output):
        if output not in (columns := outputs_of(workspace, stored)):
            has = f"Its outputs are: {', '.join(columns)}." if columns else "It gives one score."
            raise BadInputError(f"{model} has no output {output!r}. {has}")
        chosen += [output, columns[output]]
    set_setting(workspace.db, _SETTING, get_setting(workspace.db, _SETTING, {}) | {attribute: chosen})


def unassign(workspace: OpenWorkspace, attribute: str) -> None:
    """From now on the attribute has no score."""
    _check(attribute)
    chosen = get_setting(workspace.db, _SETTING, {})
    if chosen.pop(attribute, None) is None:
        raise BadInputError(f"No model is assigned to {attribute}.")
    set_setting(workspace.db, _SETTING, chosen)


def attributes_of(workspace: OpenWorkspace, model: StoredModel) -> list[str]:
    """Those that it was assigned to."""
    return [name for name, chosen in get_setting(workspace.db, _SETTING, {}).items() if chosen[0] == model.id]


def predict_attributes(
    workspace: OpenWorkspace, wanted: Sequence[Assignment], posts: Sequence[Post]
) -> list[dict[str, Prediction]]:
    """For each post, by attribute. A model reads the posts once, however many attributes it answers for."""
    found: list[dict[str, Prediction]] = [{} for _ in posts]
    for model in dict.fromkeys(each.runs_as for each in wanted):
        own = [each for each in wanted if each.runs_as == model]
        if columns := [each.column for each in own if each.column is not None]:
            rows = infer_in(folder_of(workspace, model), silent, _predict_columns, posts, columns)
        else:
            rows = [[each] * len(own) for each in predict_posts(workspace, model.name, posts)]
        for of_post, row in zip(found, rows, strict=True):
            of_post.update(zip((each.attribute for each in own), row, strict=True))
    return found


def _check(attribute: str) -> None:
    if attribute in FROM_ACTIVE:
        raise BadInputError(f"{attribute} always comes from the active model. Promote a model to change it.")
    if attribute not in ASSIGNABLE:
        raise BadInputError(f"There is no attribute {attribute!r}. There are: {', '.join(ASSIGNABLE)}.")


def _classifier_record(workspace: OpenWorkspace, model: StoredModel) -> ClassifierRecord | None:
    is_one = profile_of(workspace, model).kind == classifier.KIND.name
    return ClassifierRecord.read(folder_of(workspace, model)) if is_one else None


def _predict_columns(
    predictor: Predictor, progress: Progress, posts: Sequence[Post], columns: Sequence[int]
) -> list[list[Prediction]]:
    return cast(HubClassifier, predictor).predict_columns(posts, columns, progress)
