"""A user's Python function as a model: what it may return, how its file may be written, and what may run."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from textwrap import dedent

import pytest
from sqlalchemy import select, update

from hateviz import Workspace
from hateviz.analysis.slices import search_slices
from hateviz.core.errors import BadCheckpointError, BadInputError, CancelledError, WorkspaceError
from hateviz.core.posts import Post, Split
from hateviz.core.settings import bundled
from hateviz.database.tables.models import findings, models
from hateviz.database.workspace import OpenWorkspace
from hateviz.ml.predictors.python import PythonModel, find_callable, permit_path
from hateviz.ml.predictors.python_answers import read_answers
from hateviz.models import catalogue
from hateviz.models.adding import add_python
from hateviz.models.deleting import delete_model
from hateviz.models.explaining import explain_post, heat_map, score_posts
from hateviz.models.origins import facts_about
from hateviz.models.scoring import errors_of, score_dataset, standing
from hateviz.upkeep.backups import back_up, restore
from hateviz.upkeep.maintenance import check
from tests.support import png, put
from tests.tiny_models import remove_default_cases

# It leaves a mark whenever it is loaded.
FUSION = """
    from pathlib import Path
    Path(__file__).with_name("ran").touch()

    def one(text, image):
        words, red = text.split(), bool(image and image.getpixel((0, 0)) == (255, 0, 0))
        return {
            "score": 0.125 + 0.5 * ("vermin" in text) + 0.25 * red,
            "words": words,
            "attention": [float("vermin" in word) for word in words],
            "gates": {"photo": [0.0, 1.0] if red else 0.0},
        }

    def predict(texts, images):
        return list(map(one, texts, images))
"""
HATE = Post("", "The vermin, again")


@pytest.fixture
def code(tmp_path):
    (folder := tmp_path / "code").mkdir()
    return folder


def written(file, source):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(dedent(source))
    return f"py:{file}:predict"


def scores(workspace, *texts, model="own"):
    return [each.score for each in score_posts(workspace, model, [Post("", text) for text in texts])]


def loaded_afresh(workspace):
    return PythonModel(catalogue.folder_of(workspace, catalogue.get_model(workspace, "own")), "cpu")


@pytest.fixture
def own(workspace, code):
    """The model "own", which has scored the data set "d"."""
    red = workspace.photos.add(png())
    kinds = [("vermin here", red, 1), ("kind words", None, 0), ("", red, 0), ("more vermin", None, 1)]
    put(workspace, [Post(f"{at}", text, photo, Split.TEST, y) for at, (text, photo, y) in enumerate(kinds)])
    model = add_python(workspace, written(code / "own.py", FUSION), "own").model
    assert score_dataset(workspace, "own", "d") == 4
    (code / "ran").unlink()
    return model


def test_it_is_explained_and_analysed(workspace, own):
    post = Post("", HATE.text, workspace.photos.add(png()))
    found = explain_post(workspace, "own", post, in_depth=True)
    assert [(word.text, word.attention, word.deletion) for word in found.words] == [
        ("The", 0, 0),
        ("vermin,", 1, 0.5),
        ("again", 0, 0),
    ]
    assert (found.gates, found.parts) == (
        {"photo": 0.5},
        {"text only": 0.625, "photo only": 0.375, "both": 0.875},
    )
    with Workspace() as public:
        grid = public.across_photos("own", HATE.text, [post.photo.path])
        assert [(row.score, row.gates["photo"]) for row in grid.rows] == [(0.625, 0), (0.875, 0.5)]
        assert public.analyses("d").gates("own").spreads["gate_photo"][0].mean.value == 0.25
        assert public.analyses("d").evaluate("own").to_json()["roc_auc"] == 1


def test_it_fills_a_queue_and_passes_the_checks_of_a_promotion(workspace, own, code, hateviz):
    put(workspace, [Post("plain", "kind words"), Post("rude", "vermin")], "new")
    queue = hateviz("queue", "--dataset", "new", "--kind", "highest", "--model", "own", "--json")
    assert queue.json[0] == {"id": "rude"}
    remove_default_cases(workspace)
    catalogue.promote(workspace, "own")
    add_python(workspace, written(code / "next.py", FUSION.replace("0.125", "0.1")), "next")
    assert (hateviz("model", "promote", "next").code, standing(workspace, "next", "d").scored) == (0, 4)


@pytest.mark.slow
def test_the_heat_map_finds_the_corner_that_it_reads(workspace, own):
    cells = heat_map(workspace, "own", Post("", "words", workspace.photos.add(png())))
    assert {(y, x) for y in range(8) for x in range(8) if cells[y][x] > 0} == {(0, 0), (0, 1), (1, 0), (1, 1)}


@pytest.mark.slow
def test_the_example_of_the_manual_gives_what_torch_gives(workspace, code):
    import torch
    from PIL import Image

    from docs.fusion_model import Fusion

    torch.manual_seed(0)
    torch.save((net := Fusion()).state_dict(), code / "fusion.pt")
    file = shutil.copy(bundled("app.py").parent / "docs" / "fusion_model.py", code)
    assert not [note for note in add_python(workspace, f"py:{file}:predict", "own").notes if "fails" in note]
    photo = workspace.photos.add(png())
    found = explain_post(workspace, "own", Post("", HATE.text, photo))
    logit, attention, gate = net(HATE.text.split(), Image.open(photo.path))
    assert [found.score, *(word.attention for word in found.words), found.gates["photo"]] == pytest.approx(
        [logit.sigmoid().item(), *attention.tolist(), gate.mean().item()], abs=1e-5
    )


def test_a_script_runs_as_it_did_for_its_author(workspace, code, tmp_path, monkeypatch):
    (tmp_path / "here.txt").write_text("0.25")
    written(code / "net" / "__init__.py", "")
    written(code / "net" / "layers.py", "BIAS = 0.125")
    written(code / "net" / "utils.py", "def read(path): return float(open(path).read())")
    source = """
        from __future__ import annotations
        import argparse, dataclasses, os, sys
        import numpy, utils
        from .layers import BIAS

        argparse.ArgumentParser().parse_args()
        print("Loading"); os.write(1, b"from C"); sys.stdin.read()

        @dataclasses.dataclass
        class Net:
            weight: float
            def __call__(self, texts, images):
                print(texts)
                return numpy.full((len(texts), 1), self.weight + BIAS, "float32").squeeze()

        predict = Net(utils.read("here.txt"))
        if __name__ == "__main__":
            sys.exit("trains for a week")
    """
    written(code / "net" / "a:b.py" if os.name != "nt" else code / "net" / "b.py", source)
    (file,) = (code / "net").glob("*b.py")
    command = [
        sys.executable,
        "-m",
        "hateviz",
        "model",
        "add",
        f"py:{file}:predict",
        "--name",
        "own",
        "--json",
    ]
    monkeypatch.setenv("PYTHONPATH", str(bundled("app.py").parent))
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True, timeout=120)
    assert (ran.stdout.startswith('{"name": "own"'), ran.stdout.count("\n"), "from C" in ran.stderr) == (
        True,
        1,
        True,
    )
    assert scores(workspace, "a", "b") == [0.375] * 2


def test_two_models_keep_their_own_imports_and_find_weights_beside_them(workspace, code):
    for name, weight in (("one", 0.25), ("two", 0.75)):
        written(code / name / "weights.txt", str(weight))
        written(code / name / "utils.py", "WEIGHT = float(open('weights.txt').read())")
        source = "import utils\ndef predict(texts, images): return [utils.WEIGHT] * len(texts)"
        add_python(workspace, written(code / name / "model.py", source), name)
    assert [scores(workspace, "a", model=name) for name in ("one", "two")] == [[0.25], [0.75]]


def test_a_fault_costs_only_its_post(workspace, code):
    source = """
        import os, sys
        broken = []
        def one(text):
            if text == "poison": broken.append(text)
            if broken or text == "raise": raise ValueError("no good")
            if text == "exit": sys.exit(3)
            if text == "crash": os._exit(1)
            return {"nan": float("nan"), "logit": 3.2, "pair": [0.4, 0.6], "none": None}.get(text, 0.5)
        def predict(texts, images):
            return [one(text) for text in texts if text not in ("dropped", "")]
    """
    faults = {
        "raise": "ValueError: no good (own.py, line 6)",
        "exit": "SystemExit: 3",
        "crash": "ended its process",
    }
    faults |= {
        "poison": "no good",
        "nan": "is nan",
        "logit": "sigmoid",
        "pair": "a list of 2",
        "none": "is None",
    }
    faults |= {"dropped": "returned 0 for 1"}
    put(workspace, [Post(name, name) for fault in faults for name in (fault, f"after {fault}")])
    assert (
        "It fails on a post with no text"
        in add_python(workspace, written(code / "own.py", source), "own").notes[1]
    )
    assert score_dataset(workspace, "own", "d") == len(faults)
    errors = dict(errors_of(workspace, "own", "d"))
    assert {name: faults[name] in error for name, error in errors.items()} == dict.fromkeys(faults, True)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("def predict(texts, images): return [-2.5] * len(texts)", "apply a sigmoid"),
        ("def predict(texts, images): return [0.5]", "returned 1 for 2"),
        ("def predict(texts, images): return {'score': [0.5]}", "returned a mapping"),
        ("def predict(texts): pass", "TypeError"),
        ("def other(texts, images): pass", "defines no predict"),
        ("class predict: pass", "not a function"),
        ("import not_installed", "No module named 'not_installed' (own.py, line 1)"),
        ("raise SystemExit", "SystemExit"),
        ("def predict(:", "SyntaxError"),
    ],
)
def test_code_that_cannot_score_is_refused_with_the_cause(workspace, code, hateviz, source, said):
    ran = hateviz("model", "add", written(code / "own.py", source), "--name", "own")
    assert (ran.code, said in ran.err, "Traceback" in ran.err) == (1, True, False), ran.err
    assert "own" not in [model.name for model in catalogue.list_models(workspace)]


def test_dropout_that_was_left_on_is_pointed_out(workspace, code):
    source = """
        import random
        random.seed(0)
        predict = lambda texts, _: [0.5 + random.random() / 1000 for text in texts]
    """
    assert "call eval()" in add_python(workspace, written(code / "own.py", source), "own").notes[1]
    assert len(scores(workspace, "a")) == 1


@pytest.mark.parametrize("source", ["py:own.py", r"py:C:\models\own.py", "py::predict", "py:own.py:"])
def test_a_source_needs_a_file_and_a_name(source):
    with pytest.raises(BadInputError, match=r"py:wrapper\.py:predict"):
        find_callable(source)


def test_bare_weights_point_to_this_kind(workspace, code, hateviz):
    with zipfile.ZipFile(code / "model.pt", "w") as archive:
        archive.writestr("model/data.pkl", "")
    assert "py:FILE:NAME" in hateviz("model", "add", code / "model.pt").err


@pytest.mark.parametrize(
    ("text", "words", "attention", "shown"),
    [
        ("go home, now", None, [1, 2, 3], {"go": 1, "home,": 2, "now": 3}),
        ("go home, now", None, [1, 2, 3, 4], {"go": 1, "home": 2, ",": 3, "now": 4}),
        ("go home", ["go", "home"], [1, 2, 0, 0], {"go": 1, "home": 2}),
        ("Café RATS!", ["[CLS]", "cafe", "rat", "##s", "[SEP]"], [9, 1, 2, 3, 9], {"Café": 1, "RATS": 5}),
        ("so  good", ["<s>", "so", "Ġ", "Ġgood"], [9, 1, 9, 2], {"so": 1, "good": 2}),
        ("cat is a pet", ["[UNK]", "a"], [9, 1], {"a": 1}),
        ("go home", ["go", "home"], [1], "1 numbers for 2 words"),
        ("go home", ["other", "post"], [1, 2], "not in the post"),
        ("go home", None, [1, float("nan")], "must hold numbers"),
        ("go home", [4, 7], [1, 2], "list of strings"),
    ],
)
def test_attention_lands_on_the_words_of_the_post_or_is_left_out(text, words, attention, shown):
    (answer,) = read_answers([{"score": 0.5, "words": words, "attention": attention}], [text])
    assert answer.score == 0.5
    if isinstance(shown, str):
        assert (answer.attention, shown in answer.notes[0]) == ({}, True)
    else:
        assert {word.text: share for word, share in answer.attention.items()} == shown
        assert all(text[word.start : word.end].split() == [word.text] for word in answer.attention)
        assert text.split()[-1] != "pet" or next(iter(answer.attention)).start == 7


def test_a_caller_who_leaves_does_not_hand_their_answer_to_the_next(workspace, code):
    source = """
        import time
        def predict(texts, images):
            time.sleep(1.5 * (texts == ["slow"]))
            return [len(text) / 100 for text in texts]
    """
    add_python(workspace, written(code / "own.py", source), "own")
    scores(workspace, "loaded")

    def leave(_stage, _done, total):
        if total is None:
            raise CancelledError

    with pytest.raises(CancelledError):
        score_posts(workspace, "own", [Post("", "slow")], leave)
    assert scores(workspace, "a") == [0.01]


@pytest.mark.parametrize("changed", ["own.py", "utils.py"])
def test_changed_code_is_refused_until_it_is_as_it_was(workspace, code, changed):
    written(code / "utils.py", "WEIGHT = 0.25")
    source = written(code / "own.py", "import utils\npredict = lambda ts, _: [utils.WEIGHT] * len(ts)")
    add_python(workspace, source, "own")
    put(workspace, [Post("a", "words")])
    assert scores(workspace, "a") == [0.25]
    before = (code / changed).read_text()
    (code / changed).write_text(f"{before}\n# edited")
    with pytest.raises(WorkspaceError, match=f"{changed} has changed"):
        score_dataset(workspace, "own", "d")
    with pytest.raises(BadInputError, match="Models never change"):
        add_python(workspace, source, "own")
    assert standing(workspace, "own", "d").waiting == 1
    (code / changed).write_text(before)
    assert score_dataset(workspace, "own", "d") == 1


@pytest.mark.parametrize("late", ["late", "parts.late", "net.deep.late"])
def test_a_file_that_only_some_posts_import_is_checked_too(workspace, code, late):
    written(code / "net" / "__init__.py", "")
    written(code / "train.py", "EPOCHS = 1")
    written(file := code / f"{late.replace('.', '/')}.py", "WEIGHT = 0.25")
    source = f"""
        from importlib import import_module
        predict = lambda texts, _: [import_module("{late}").WEIGHT if t == "rare" else 0.5 for t in texts]
    """
    add_python(workspace, written(code / "own.py", source), "own")
    written(code / "train.py", "EPOCHS = 2")
    assert scores(workspace, "rare") == [0.25]
    written(file, "WEIGHT = 0.75")
    usual, rare = loaded_afresh(workspace).predict([HATE, Post("", "rare")])
    assert (usual.score.score, rare.score, "late.py has changed" in rare.error) == (0.5, None, True)


def test_swaps_run_through_it_and_leave_with_it(any_workspace, code, hateviz):
    red, blue = (any_workspace.photos.add(png(colour)) for colour in ("red", "blue"))
    put(any_workspace, [Post("a", "Women are here", red, label=0), Post("b", "Jews vote", blue, label=1)])
    biased = FUSION.replace("vermin", "Muslims").replace("0.125", "0.25")
    model = add_python(any_workspace, written(code / "own.py", biased), "own").model
    where = "--model", "own", "--dataset", "d", "--json"
    named = hateviz("counterfactuals", *where).json["by_term"]
    assert {row["term"]: row["newly_flagged"] for row in named} == {"women": 0, "Jewish": 1}
    pairs = hateviz("counterfactuals", *where, "--swap", "photo").json["worst"]
    assert {pair["id"]: (pair["score"], pair["new_score"]) for pair in pairs} == {
        "a": (0.5, 0.25),
        "b": (0.25, 0.5),
    }
    search_slices(any_workspace.posts("d"), model, None, clusters=False)
    delete_model(any_workspace, "own")
    with any_workspace.db.read() as connection:
        assert connection.scalars(select(findings.c.key)).all() == []


def test_a_file_that_changes_after_the_check_does_not_run(workspace, own, code):
    model = loaded_afresh(workspace)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(WorkspaceError, match="has changed"):
        start = subprocess.Popen

        def edit_first(*arguments, **options):
            written(code / "own.py", FUSION + "    # edited")
            return start(*arguments, **options)

        patch.setattr(subprocess, "Popen", edit_first)
        model.predict([HATE])
    assert not (code / "ran").exists()


def test_other_weights_are_refused(workspace, code):
    written(code / "weights.txt", "0.25")
    source = written(
        code / "own.py", "w = float(open('weights.txt').read())\npredict = lambda ts, _: [w] * len(ts)"
    )
    first = add_python(workspace, source, "own").model
    written(code / "weights.txt", "0.3")
    with pytest.raises(WorkspaceError, match="weights had changed"):
        scores(workspace, "a")
    assert add_python(workspace, source, "retrained").model.checkpoint_id != first.checkpoint_id


@pytest.mark.parametrize("how", ["restored", "restored in place", "copied"])
def test_elsewhere_its_scores_open_and_nothing_runs_until_it_is_added_again(
    workspace, own, code, tmp_path, how
):
    backup, _ = back_up(workspace, tmp_path / "backup.zip")
    folder = catalogue.folder_of(workspace, own)
    with zipfile.ZipFile(backup, "a") as archive:
        archive.write(permit_path(folder), permit_path(folder).relative_to(workspace.folder))
    workspace.close()
    home = workspace.folder if how == "restored in place" else tmp_path / "elsewhere"
    if how == "copied":
        shutil.copytree(workspace.folder, home)
    else:
        shutil.rmtree(workspace.folder)
        restore(backup, home)
    with OpenWorkspace(home) as there, Workspace(home) as public:
        assert list(public.score("own", "d").score) == [0.875, 0.125, 0.375, 0.625]
        assert (check(there).faults, "does not run here" in " ".join(facts_about(there, own))) == ([], True)
        with pytest.raises(WorkspaceError, match="add it again"):
            scores(there, "vermin")
        assert not (code / "ran").exists()
        moved = Path(shutil.move(code, tmp_path / "moved"))
        assert public.add_python(f"py:{moved / 'own.py'}:predict", "own").model.id == own.id
        assert scores(there, "vermin") == [0.625]


@pytest.mark.parametrize("packed", [False, True])
def test_a_checkpoint_that_claims_this_kind_runs_nothing(workspace, own, code, tmp_path, packed):
    folder = catalogue.folder_of(workspace, own)
    alone, among = tmp_path / "alone", tmp_path / "among"
    shutil.copytree(bundled("models") / "paper-text", among)
    for each in (alone, among):
        shutil.copytree(folder, each, dirs_exist_ok=True)
        shutil.copy(permit_path(folder), each)
    alone, among = (Path(shutil.make_archive(at, "zip", at)) if packed else at for at in (alone, among))
    with pytest.raises(BadCheckpointError):
        catalogue.add_checkpoint(workspace, alone, "alone")
    added = catalogue.add_checkpoint(workspace, among, "among")
    assert not (catalogue.folder_of(workspace, added) / "python.json").exists()
    assert (catalogue.profile_of(workspace, added).kind, (code / "ran").exists()) == ("checkpoint", False)


def test_a_shared_database_carries_no_leave_to_run(any_workspace, code, tmp_path):
    model = add_python(any_workspace, written(code / "own.py", FUSION), "own").model
    (code / "ran").unlink()
    url = any_workspace.url or f"sqlite:///{any_workspace.db.file}"
    with OpenWorkspace(tmp_path / "second", url) as second:
        shutil.copytree(any_workspace.models_folder, second.models_folder, dirs_exist_ok=True)
        with pytest.raises(WorkspaceError, match="does not run here"):
            scores(second, "a")
        with second.db.write() as connection:
            elsewhere = str(catalogue.folder_of(any_workspace, model))
            connection.execute(update(models).where(models.c.id == model.id).values(folder=elsewhere))
        with pytest.raises(BadCheckpointError, match="outside the workspace"):
            scores(second, "a")
    assert not (code / "ran").exists()


def test_only_the_command_and_the_python_interface_can_add_one():
    root = bundled("app.py").parent
    files = [*root.glob("hateviz/**/*.py"), *root.glob("pages/*.py")]
    naming = {file.relative_to(root).as_posix() for file in files if b"add_python" in file.read_bytes()}
    assert naming == {"hateviz/models/adding.py", "hateviz/cli/models.py", "hateviz/api/workspace.py"}


def test_deleting_it_withdraws_the_permit(workspace, own):
    delete_model(workspace, "own")
    assert list(workspace.models_folder.glob(f"{own.folder}*")) == []
