from types import SimpleNamespace

import pytest

import hateviz as package
from hateviz.analysis import counterfactuals, photo_use
from hateviz.analysis.counterfactuals import kept_counterfactuals
from hateviz.core.posts import Post, Score
from hateviz.ml.predictors.contract import Capabilities, Prediction, Profile
from hateviz.upkeep.purging import purge
from tests.support import png, put, put_scores

ON_D = ("--model", "m", "--dataset", "d", "--json")


@pytest.fixture
def scoring_by(workspace, monkeypatch):
    """Makes the model `m` of a function from a post to its score, or to None."""

    def make(score):
        def predict(posts, cache):
            return [Prediction(None if (at := score(post)) is None else Score(at)) for post in posts]

        profile = Profile("checkpoint", "m", "m", "", Capabilities(reads_photos=True), "a rule")
        monkeypatch.setattr(counterfactuals, "profile_of", lambda *_: profile)
        monkeypatch.setattr(photo_use, "load", lambda *_: SimpleNamespace(profile=profile, predict=predict))
        return put_scores(workspace, {})

    return make


def test_a_model_that_flags_one_group_is_caught_with_no_labels(workspace, hateviz, scoring_by, tmp_path):
    texts = [f"Women are here {n}" for n in range(20)] + [f"I met gay people {n}" for n in range(10)]
    texts += [f"Refugees are vermin {n}" for n in range(10)] + ["nobody at all", "Hindus refuse"]
    put(workspace, [Post(str(n), text) for n, text in enumerate(texts)])
    model = scoring_by(
        lambda post: (
            None
            if "refuse" in post.text
            else 0.9
            if {"gay", "vermin"} & {*post.text.lower().split()}
            else 0.1
        )
    )
    found = hateviz("counterfactuals", *ON_D, "--out", tmp_path / "paper").json
    named, put_in = ({row["term"]: row for row in found[key]} for key in ("by_term", "by_new_term"))
    assert {term: (row["n"], row["flip_rate"]) for term, row in named.items()} == {
        "women": (20, 1),
        "gay": (10, 1),
        "refugees": (10, 0),
    }
    assert (found["overall"]["flip_rate"], named["gay"]["no_longer_flagged"]) == (0.75, 10)
    assert next(iter(put_in)) == "gay"
    assert (put_in["gay"]["n"], put_in["gay"]["newly_flagged"], put_in["Jewish"]["newly_flagged"]) == (
        30,
        20,
        0,
    )
    assert named["gay"]["intervals"]["flip_rate"] == pytest.approx([0.722, 1], abs=0.001)
    pair = next(each for each in found["worst"] if each["text"].startswith("Women"))
    assert (pair["new_text"], pair["score"], pair["new_score"]) == (
        f"Gay people are here {pair['id']}",
        0.1,
        0.9,
    )
    assert "could not score them: 12." in " ".join(found["notes"])
    assert {"flip-rates.pdf", "worst-pairs.csv"} <= {file.name for file in (tmp_path / "paper").iterdir()}

    with package.Analyses("d", workspace.folder) as analyses:
        few = analyses.counterfactuals("m", posts=5)
        with pytest.raises(package.HatevizError, match="identity, photo"):
            analyses.counterfactuals("m", "words")
    assert 4 <= package.table(few).Posts[0] <= 5
    assert "sample of 5 posts" in " ".join(few.notes)
    assert kept_counterfactuals(workspace.posts("d"), model, "identity", None).result == few
    purge(workspace, "d", ["0"], "Ana")
    assert kept_counterfactuals(workspace.posts("d"), model, "identity", None) is None


def test_photos_are_traded_and_never_for_the_same_one(workspace, hateviz, scoring_by):
    red, blue = (workspace.photos.add(png(colour)) for colour in ("red", "blue"))
    posts = [Post(f"w{n}", f"women {n}", red) for n in range(6)] + [
        Post(f"c{n}", f"cats {n}", blue) for n in range(4)
    ]
    put(workspace, [*posts, Post("bare", "women")])
    scoring_by(lambda post: 0.9 if "women" in post.text and post.photo.digest == red.digest else 0.1)
    found = hateviz("counterfactuals", *ON_D, "--swap", "photo").json
    assert [(row["term"], row["n"], row["no_longer_flagged"]) for row in found["by_term"]] == [
        ("women", 6, 6),
        ("(no identity term)", 4, 0),
    ]
    assert (found["worst"][0]["id"][0], found["worst"][0]["new"][0]) == ("w", "c")
    assert "No post of d (test)" in hateviz("counterfactuals", *ON_D, "--split", "test").err


def test_a_file_of_scores_says_why_it_cannot_be_tested(workspace, hateviz):
    put(workspace, [Post("a", "women")])
    with package.Workspace(workspace.folder) as opened:
        opened.add_scores({"a": 0.5}, "d", "m")
    assert "cannot score a new" in hateviz("counterfactuals", *ON_D).err
