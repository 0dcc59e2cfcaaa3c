import re

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import hateviz
from hateviz.api.results import FIGURES
from hateviz.core.settings import bundled
from tests.support import png
from tests.tiny_models import tiny_posts, tiny_recipe


@pytest.fixture
def opened(stocked, checkpoint, monkeypatch):
    monkeypatch.setenv("HATEVIZ_ENCODERS", str(checkpoint.parent / "tiny-encoders"))
    monkeypatch.setenv("HATEVIZ_LETTERING", "false")
    with hateviz.Workspace(stocked.folder) as workspace:
        yield workspace


def test_a_dataframe_is_imported_as_it_is(opened, tmp_path):
    (tmp_path / "a.png").write_bytes(png())
    frame = pd.DataFrame(
        {
            "id": [1234567890123456789, 2, 3],
            "body": ['=1+1 "🐷"\nnext', "NA", None],
            "label": [1.0, np.nan, 0.0],
            "image": [None, tmp_path / "a.png", png("blue")],
            "time": pd.to_datetime(["2026-01-02 03:04", None, None], utc=True),
            "likes": [np.int64(3), "many", np.array([1, 2])],
        }
    ).set_index("id")
    result = opened.import_posts(frame, "mine", text_column="body", images=tmp_path, split="test")
    assert (result.imported, result.rejected) == (3, 0)
    back = opened.posts("mine")
    assert back.id.tolist() == ["1234567890123456789", "2", "3"]
    assert back.text.tolist() == [*frame.body[:2], ""]
    assert back.label.tolist() == [1, pd.NA, 0]
    assert back.image.notna().tolist() == [False, True, True]
    assert (back.time[0], back.likes.tolist()) == (frame.time.iloc[0], [3, "many", [1, 2]])
    assert opened.posts("mine", "dev").empty
    assert opened.score("tiny", "mine", "dev").empty


@pytest.mark.slow
def test_the_loop_runs_from_frames_to_an_export(opened, tmp_path):
    rows = [{"id": post.id, "text": post.text} for post in tiny_posts(4, seed=7)]
    analyses = opened.analyses("d")
    opened.import_posts(pd.DataFrame(rows), "d", split="test")
    labelled = opened.label({"7-0": 0, "7-1": True, "nobody": 1}, "d", "Ana")
    assert (labelled.recorded, len(labelled.problems)) == (2, 1)
    trained = opened.train("m", "d", recipe=tiny_recipe(tmp_path), seeds=2)
    assert [each.model.name for each in trained] == ["m-seed0", "m-seed1"]

    scored = opened.score("m-seed0", "d")
    assert scored.out_of_fold.notna().tolist() == scored.trained_on.tolist()
    assert set(scored.split[scored.trained_on]) == {"train"}
    test = scored[(scored.split == "test") & scored.label.notna()]
    row = hateviz.table(analyses.evaluate("m-seed0", "test")).iloc[0]
    assert (row["Posts"], row["Accuracy"]) == (
        22,
        metrics.accuracy_score(test.label, test.flagged.astype(int)),
    )

    assert opened.tag(pd.Index(["7-1"]), "d", "sarcasm") == 1
    opened.export("d", tmp_path / "out.parquet", model="m-seed0", split="test", photos=False)
    exported = pd.read_parquet(tmp_path / "out.parquet").set_index("id")
    assert (len(exported), exported.label["7-1"]) == (24, 1)


def test_very_small_scores_keep_their_order(opened):
    test = opened.posts("d", "test").set_index("id")
    opened.add_scores((1 + test.label.astype(float)) * 1e-20, "d", "small")
    assert opened.analyses("d").evaluate("small", "test").current.roc_auc.value == 1
    assert opened.score("small", "d").score.isna().sum() == 100


@pytest.mark.slow
def test_every_analysis_gives_tables_and_figures_that_print(opened, tmp_path):
    (tmp_path / "a.png").write_bytes(png())
    opened.tag(["p100"], "d", "cause")
    opened.add_scores({f"p{n}": n / 120 for n in range(120)}, "d", "file")
    d = opened.analyses("d")
    results = [
        *(d.evaluate("tiny"), d.evaluate_all(["tiny", "file"]), d.slices("file"), d.groups("tiny")),
        *(d.tags("file"), d.gates("tiny"), d.photo_use("tiny"), d.compare("file", "tiny"), d.suspects()),
        opened.across_photos("tiny", "the zorbs are vermin", [tmp_path / "a.png"]),
        *(opened.trends("d"), d.counterfactuals("tiny", "photo", posts=10), d.map()),
        *(d.health(), d.prevalence(), d.learning_curve(), d.report(["file", "tiny"], old="tiny")),
    ]
    assert {type(result) for result in results} == set(FIGURES)
    for result in results[:-3]:
        assert isinstance(hateviz.table(result), pd.DataFrame)
    names = {path.name for path in hateviz.save(results[-1], tmp_path / "all")}
    assert names >= {"scores.pdf", "roc.svg", "figures.tex", "tags.csv", "errors-by-tag.pdf", "verdict.tex"}
    assert [axes.get_title() for axes in hateviz.figure(results[5]).axes] == ["Text gate", "Photo gate"]
    with pytest.raises(hateviz.HatevizError, match="scores, roc"):
        hateviz.figure(results[0], "nope")


def test_an_explanation_draws_itself_and_text_stays_text(checkpoint):
    drawn = hateviz.load(checkpoint).explain("<img src=x> vermin")._repr_html_()
    assert ("vermin</span>" in drawn, "<img" in drawn) == (True, False)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda w: w.posts("d", "validation"), "not a split"),
        (lambda w: w.import_posts([1], "d"), "not a list"),
        (lambda w: w.import_posts(pd.DataFrame([[1, 2]], columns=["a", "a"]), "d"), "more than one column"),
        (lambda w: w.analyses("d").evaluate("tiny", threshold=77), "between 0 and 1"),
        (lambda w: w.analyses("d").evaluate_all([]), "at least one"),
        (lambda w: hateviz.table(3), "not the result"),
    ],
)
def test_bad_input_names_its_cause(opened, call, cause):
    with pytest.raises(hateviz.HatevizError, match=cause):
        call(opened)


def test_the_manual_names_all_that_is_public():
    manual = (bundled("app.py").parent / "docs" / "python.md").read_text(encoding="utf-8")
    names = [name for kind in (hateviz.Workspace, hateviz.Analyses) for name in vars(kind)] + hateviz.__all__
    public = {name for name in names if not name.startswith("_")} - {"close"}
    assert public - set(re.findall(r"`(?:hateviz\.)?(\w+)[(`]", manual)) == set()
