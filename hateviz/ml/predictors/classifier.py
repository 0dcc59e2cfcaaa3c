"""A Hugging Face text classifier, from the hub at one revision or from a folder."""

from __future__ import annotations

import json
import shutil
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, Literal

from hateviz.core.errors import BadInputError, DownloadError, NotFoundError
from hateviz.core.lazy import huggingface_hub
from hateviz.core.posts import Post, Score
from hateviz.core.progress import Progress, silent
from hateviz.ml import lazy
from hateviz.ml.encoders.download import hub_folder
from hateviz.ml.predictors.contract import Capabilities, Prediction, PredictorKind, Profile, no_text
from hateviz.ml.predictors.record import ModelRecord, check_files, digests

Head = Literal["sigmoid", "softmax"]

HUB_PREFIX = "hf:"
CONFIG_FILE = "config.json"
# Weights and vocabularies only: no pickle and no Python is ever fetched or copied.
_WANTED = (
    *(CONFIG_FILE, "model.safetensors", "model-*.safetensors", "model.safetensors.index.json"),
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.txt", "vocab.json", "merges.txt", "bpe.codes", "*.model"),
)


class ClassifierRecord(ModelRecord):
    """A hub model has a `revision`, and its `hub_files` stay in the hub's cache. A folder's are copied."""

    FILE = "classifier.json"

    source: str
    output: str
    column: int
    head: Head
    revision: str | None = None
    hub_files: tuple[str, ...] = ()
    files: dict[str, str]

    @property
    def weights(self) -> str:
        """The same for records that differ only in their output."""
        return self.model_dump_json(exclude={"output", "column"})

    def outputs(self, folder: Path) -> dict[str, int]:
        """The column of each output, by name. `folder` is the record's own."""
        if self.revision:
            folder = _fetch(self.source, self.revision, [CONFIG_FILE], silent)
        return _columns_in(json.loads((folder / CONFIG_FILE).read_bytes()))


class HubClassifier:
    """Its weights are fetched and loaded when the first post needs them."""

    def __init__(self, folder: Path, device: str) -> None:
        self.profile = _describe(folder)
        self._record, self._folder, self._device = ClassifierRecord.read(folder), folder, device
        self._net: lazy.classifier_net.ClassifierNet | None = None

    def net(self, progress: Progress = silent) -> lazy.classifier_net.ClassifierNet:
        if self._net is None:
            record, folder = self._record, self._folder
            if record.revision:
                folder = _fetch(record.source, record.revision, record.hub_files, progress)
            self._net = lazy.classifier_net.ClassifierNet(
                folder, record.source, record.column, record.head, self._device
            )
        return self._net

    def predict(
        self, posts: Sequence[Post], progress: Progress = silent, *, cache: bool = True
    ) -> list[Prediction]:
        return [own for (own,) in self.predict_columns(posts, [self._record.column], progress)]

    def predict_columns(
        self, posts: Sequence[Post], columns: Sequence[int], progress: Progress = silent
    ) -> list[list[Prediction]]:
        """For each post, one prediction for each of these outputs, all from one pass."""
        texts = [post.text for post in posts if post.text.strip()]
        scores = iter(self.net(progress).scores(texts, progress) if texts else ())
        rows = (next(scores) if post.text.strip() else None for post in posts)
        return [[Prediction(Score(row[at])) if row else no_text() for at in columns] for row in rows]


def is_classifier(source: str) -> bool:
    return source.startswith(HUB_PREFIX) or (Path(source).expanduser() / CONFIG_FILE).is_file()


def write_classifier(
    folder: Path, source: str, output: str | None, head: Head | None = None, progress: Progress = silent
) -> None:
    """`source` is hf:REPO, hf:REPO@REVISION or a folder. `output` names the label that means hate."""
    if source.startswith(HUB_PREFIX):
        name, _, wanted = source.removeprefix(HUB_PREFIX).partition("@")
        revision, listing = _look_up(name, wanted or None)
        hub_files = _usable(name, listing)
        config = _fetch(name, revision, [CONFIG_FILE], progress) / CONFIG_FILE
    else:
        origin = Path(source).expanduser().resolve()
        if not (origin / CONFIG_FILE).is_file():
            raise NotFoundError(f"{source} is neither {HUB_PREFIX}REPO nor a folder with a {CONFIG_FILE}.")
        name, revision, hub_files, config = origin.name, None, (), origin / CONFIG_FILE
        for file in _usable(name, [path.name for path in origin.iterdir() if path.is_file()]):
            shutil.copyfile(origin / file, folder / file)
    output, column, own_head = _read_outputs(name, config, output)
    if not (head := head or own_head):
        raise BadInputError(f"{name} predicts a number, not a chance. Name a head to read it as a logit.")
    about = {"source": name, "output": output, "revision": revision, "hub_files": hub_files}
    ClassifierRecord.model_validate(about | {"column": column, "head": head, "files": digests(folder)}).write(
        folder
    )


def _usable(name: str, listing: Sequence[str]) -> tuple[str, ...]:
    files = [file for file in listing if "/" not in file and any(fnmatch(file, each) for each in _WANTED)]
    if not any(file.endswith(".safetensors") for file in files):
        raise BadInputError(
            f"{name} has no model.safetensors. Other weights are pickles, which can run code when they load."
        )
    return tuple(sorted(files))


def _read_outputs(name: str, path: Path, output: str | None) -> tuple[str, int, Head | None]:
    """The head is the one that transformers' own pipeline applies."""
    try:
        config = json.loads(path.read_bytes())
        columns = _columns_in(config)
    except (ValueError, AttributeError, TypeError) as error:
        raise BadInputError(f"The {CONFIG_FILE} of {name} cannot be read: {error}.") from None
    if not any(each.endswith("ForSequenceClassification") for each in config.get("architectures") or ()):
        raise BadInputError(f"{name} is not a text classifier: it has no head for sequence classification.")
    if output is None and len(columns) == 1:
        (output,) = columns
    if output is None or output not in columns:
        fault = "Say which output means hate." if output is None else f"There is no output {output!r}."
        raise BadInputError(f"{fault} The outputs of {name} are: {', '.join(columns)}.")
    problem = config.get("problem_type")
    head: Head = "sigmoid" if problem == "multi_label_classification" or len(columns) == 1 else "softmax"
    return output, columns[output], None if problem == "regression" else head


def _columns_in(config: dict[str, Any]) -> dict[str, int]:
    unnamed = {column: f"LABEL_{column}" for column in range(config.get("num_labels", 2))}
    return {str(label): int(at) for at, label in (config.get("id2label") or unnamed).items()}


def _look_up(repo: str, revision: str | None) -> tuple[str, list[str]]:
    try:
        info = huggingface_hub.model_info(repo, revision=revision)
    except Exception as error:  # The hub's client raises its own errors and its HTTP library's.
        raise _not_fetched(repo, error) from error
    return str(info.sha), [file.rfilename for file in info.siblings or ()]


def _fetch(repo: str, revision: str, files: Sequence[str], progress: Progress) -> Path:
    try:
        return hub_folder(repo, revision, files, f"Downloading {repo}", progress)
    except DownloadError as error:
        raise _not_fetched(repo, error) from error


def _not_fetched(repo: str, error: Exception) -> DownloadError:
    cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
    return DownloadError(f"{repo} could not be fetched from the Hugging Face hub: {cause}.")


def _describe(folder: Path) -> Profile:
    record = ClassifierRecord.read(folder)
    check_files(folder, record.files)
    place = f"at revision {record.revision}" if record.revision else "copied from a folder"
    about = f"The output {record.output} of {record.source}, {place}, through a {record.head}."
    notes = ("hateviz cannot know which posts this model trained on.",)
    can = Capabilities(gradients=True, deletion=True)
    name = record.source.rpartition("/")[2]
    return Profile(KIND.name, record.id, name, about, can, "a Hugging Face text classifier", notes=notes)


KIND = PredictorKind(
    "classifier", "Hugging Face classifier", ClassifierRecord.FILE, _describe, HubClassifier, batch=128
)
