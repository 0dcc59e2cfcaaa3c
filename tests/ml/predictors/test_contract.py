"""What every kind in the registry must do. A new kind adds a fixture named `<kind>_folder`."""

import subprocess
import sys
from dataclasses import replace

import pytest

from hateviz.core.errors import BadCheckpointError
from hateviz.core.posts import Photo
from hateviz.ml.predictors.classifier import write_classifier
from hateviz.ml.predictors.endpoint import EndpointRecord, write_endpoint
from hateviz.ml.predictors.python import try_out, write_permit
from hateviz.ml.predictors.registry import KINDS, describe, load
from hateviz.ml.predictors.scores_file import write_scores_file
from tests.tiny_classifiers import tiny_classifier
from tests.tiny_models import tiny_posts

POSTS = tiny_posts(6, seed=3)


@pytest.fixture
def checkpoint_folder(checkpoint):
    return checkpoint


@pytest.fixture
def scores_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scores")
    write_scores_file(folder, [(post, at / 10) for at, post in enumerate(POSTS)], "scores.csv", "d")
    return folder


@pytest.fixture
def classifier_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classifier")
    write_classifier(folder, str(tiny_classifier(tmp_path_factory.mktemp("saved"))), "hate")
    return folder


@pytest.fixture
def endpoint_folder(tmp_path_factory, endpoint):
    folder = tmp_path_factory.mktemp("endpoint")
    write_endpoint(folder, EndpointRecord(url=endpoint.url, model="judge", policy="No hate."))
    return folder


@pytest.fixture
def python_folder(tmp_path_factory):
    folder, file = tmp_path_factory.mktemp("python"), tmp_path_factory.mktemp("code") / "own.py"
    file.write_text("def predict(texts, images): return [len(text) / 100 for text in texts]")
    (record := try_out(file, "predict")).write(folder)
    write_permit(folder, record, file)
    return folder


@pytest.fixture(params=KINDS)
def folder(request):
    found = request.getfixturevalue(f"{request.param}_folder")
    assert describe(found).kind == request.param
    return found


def test_it_is_described_without_torch(folder):
    code = (
        "import sys, pathlib; from hateviz.ml.predictors.registry import describe;"
        "print(describe(pathlib.Path(sys.argv[1]))); assert 'torch' not in sys.modules"
    )
    printed = subprocess.run([sys.executable, "-c", code, folder], check=True, capture_output=True, text=True)
    assert printed.stdout.strip() == str(load(folder, "cpu").profile)


def test_a_score_does_not_depend_on_the_batch(folder):
    predictor = load(folder, "cpu")
    together = [found.score.score for found in predictor.predict(POSTS)]
    alone = [predictor.predict([post])[0].score.score for post in POSTS]
    assert together == pytest.approx(alone, abs=1e-4)
    assert len(set(together)) > 1
    assert all(0 <= score <= 1 for score in together)
    assert predictor.predict([]) == []


def test_a_bad_post_costs_only_itself(folder, tmp_path):
    bad = replace(POSTS[0], id="bad", text="", photo=Photo("0" * 64, tmp_path / "gone.png"))
    found = load(folder, "cpu").predict([*POSTS[:2], bad, *POSTS[2:]])
    assert [bool(each.error) for each in found] == [False, False, True, False, False, False, False]
    assert [each.score is None for each in found] == [bool(each.error) for each in found]


def test_a_damaged_folder_is_named(folder, tmp_path):
    (tmp_path / KINDS[describe(folder).kind].file).write_text("{")
    with pytest.raises(BadCheckpointError, match=tmp_path.name):
        describe(tmp_path)
