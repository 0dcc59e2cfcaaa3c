"""Search the posts that arrive for watched terms, for as long as the app runs."""

from functools import partial

from hateviz.core.posts import Photo
from hateviz.core.progress import Progress, silent
from hateviz.database.workspace import OpenWorkspace
from hateviz.live.scoring import ArrivalWorker
from hateviz.ml.predictors.contract import Predictor
from hateviz.models import inference
from hateviz.models.catalogue import active_model, folder_of
from hateviz.review.store.terms import watched_datasets
from hateviz.review.watching import NEW_PHOTOS, NEW_TEXTS, lettering_of, search_some

# By data set, the import up to which nothing is left to search.
_caught_up: dict[int, int] = {}


def search_arrivals(workspace: OpenWorkspace) -> None:
    """One batch of each data set. The rest waits for the next call, which leaves time for the reviewers."""
    for dataset in watched_datasets(workspace.db):
        if _caught_up.get(dataset.id) != dataset.head:
            source, read = workspace.posts(dataset), partial(_read_apart, workspace)
            if not search_some(source, NEW_TEXTS) + search_some(source, NEW_PHOTOS, read):
                _caught_up[dataset.id] = dataset.head


def _read_apart(workspace: OpenWorkspace, photo: Photo) -> str:
    """In the inference process, which reads the same photo for its score and so does it only once."""
    with inference.bulk():
        return inference.infer_in(folder_of(workspace, active_model(workspace)), silent, _read, photo)


def _read(_model: Predictor, _progress: Progress, photo: Photo) -> str:
    return lettering_of(photo)


arrival_watcher = ArrivalWorker("search arrivals", search_arrivals, "to be searched for watched terms")
