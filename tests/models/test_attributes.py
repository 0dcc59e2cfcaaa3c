import pytest

from hateviz.core.posts import Post
from hateviz.ml.predictors.classifier_net import ClassifierNet
from hateviz.models.adding import add_classifier, add_endpoint, add_scores
from hateviz.models.attributes import assign, assignments, predict_attributes
from hateviz.models.catalogue import promote
from hateviz.models.explaining import score_posts
from tests.support import put
from tests.tiny_classifiers import tiny_classifier


def test_attributes_of_one_classifier_share_one_pass(workspace, tmp_path, monkeypatch):
    saved = str(tiny_classifier(tmp_path / "saved"))
    for output in ("hate", "rude", "plain"):
        add_classifier(workspace, saved, output, output)
    posts = [Post("", "kind garden music"), Post("", "garden " * 60 + "vermin!")]
    expected = {
        attribute: pytest.approx([each.score for each in score_posts(workspace, model, posts)])
        for attribute, model in (("THREAT", "hate"), ("INSULT", "rude"), ("violence", "plain"))
    }
    assign(workspace, "THREAT", "hate")
    assign(workspace, "INSULT", "rude")
    assign(workspace, "violence", "hate", "plain")

    passes, scores = [], ClassifierNet.scores
    monkeypatch.setattr(ClassifierNet, "scores", lambda *given: passes.append(1) or scores(*given))
    found = predict_attributes(workspace, [assignments(workspace)[name] for name in expected], posts)
    assert {name: [each[name].score.score for each in found] for name in expected} == expected
    assert len(passes) == 1


def test_an_assignment_is_checked_and_keeps_its_model_from_deletion(
    any_workspace, hateviz, endpoint, tmp_path
):
    put(any_workspace, [Post("a", "text")])
    (tmp_path / "s.csv").write_text("id,score\na,0.1")
    add_scores(any_workspace, tmp_path / "s.csv", "d", "file")
    add_endpoint(any_workspace, endpoint.url, "judge", "No threats.")
    for arguments, words in (
        (("judge", "IDENTITY_ATTACK"), "active model"),
        (("judge", "TREAT"), "no attribute"),
        (("judge", "THREAT", "--output", "threat"), "one score"),
        (("file", "THREAT"), "cannot score a new"),
    ):
        assert words in hateviz("model", "assign", *arguments).err

    def listed():
        return {each["attribute"]: each["model"] for each in hateviz("model", "attributes", "--json").json}

    assert hateviz("model", "assign", "judge", "THREAT").out == "THREAT comes from judge.\n"
    assert listed() == {"IDENTITY_ATTACK": "starter", "hate": "starter", "THREAT": "judge"}
    assert "it is assigned to THREAT" in hateviz("model", "delete", "judge", "--yes").err
    assert (
        hateviz("model", "unassign", "THREAT").code == hateviz("model", "delete", "judge", "--yes").code == 0
    )
    promote(any_workspace, "starter-small")
    assert listed() == {"IDENTITY_ATTACK": "starter-small", "hate": "starter-small"}
