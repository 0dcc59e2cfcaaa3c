import json
from dataclasses import replace

import pytest

from hateviz.core.posts import Note, Post
from hateviz.datasets.managing import propose_undo
from hateviz.ml.encoders.photo.blocks import Lettering
from hateviz.models.catalogue import add_checkpoint, list_models
from hateviz.models.scoring import Standing, errors_of, score_dataset, standing
from hateviz.models.store.scores import save_scores
from tests.support import png, put, put_scores
from tests.tiny_models import HATE_WORD, tiny_checkpoint


def test_a_lost_photo_costs_only_its_post_until_it_is_back(workspace, checkpoint):
    photo = workspace.photos.add(png("teal", (77, 77)))
    put(workspace, [Post("a", "kind"), Post("b", "garden", photo), Post("c", HATE_WORD)])
    add_checkpoint(workspace, checkpoint)
    photo.path.unlink()
    assert score_dataset(workspace, "tiny", "d") == 2
    assert standing(workspace, "tiny", "d") == Standing(2, 1, 0, 0)
    assert [post_id for post_id, _ in errors_of(workspace, "tiny", "d")] == ["b"]
    workspace.photos.add(png("teal", (77, 77)))
    assert [score_dataset(workspace, "tiny", "d", retry=retry) for retry in (False, True)] == [0, 1]
    assert standing(workspace, "tiny", "d") == Standing(3, 0, 0, 0)


def test_the_count_of_scores_follows_imports_and_their_undoing(any_workspace):
    workspace = any_workspace
    list_models(workspace)
    put(workspace, [Post("a", "one"), Post("b", "never scored")])
    put(workspace, [Post("b", "edited")])
    model = put_scores(workspace, {"a": 0.1, "b": 0.2}, "starter")
    assert standing(workspace, "starter", "d") == Standing(2, 0, 0, 0)

    dataset = put(workspace, [Post("a", "edited too"), Post("c", "scored"), Post("e", "failed")])
    put_scores(workspace, {"c": 0.3}, "starter")
    failure = workspace.posts("d").get("e").revision_id, Note.ERROR, "It failed."
    save_scores(workspace.db, model, dataset, [], [failure])
    assert standing(workspace, "starter", "d") == Standing(2, 1, 0, 1)

    for _ in range(2):
        propose_undo(workspace, "d").carry_out()
    put(workspace, [Post("f", "new")])
    assert standing(workspace, "starter", "d") == Standing(1, 0, 0, 2)


@pytest.mark.slow
def test_a_score_made_without_lettering_is_marked_and_then_replaced(
    any_workspace, hateviz, tmp_path, monkeypatch
):
    add_checkpoint(any_workspace, tiny_checkpoint(tmp_path, tables={"inputs": {"lettering": True}}))
    monkeypatch.setattr(
        "hateviz.ml.passages.read_lettering", lambda photos, *_, **__: [Lettering((HATE_WORD,))] * len(photos)
    )
    meme = Post("meme", "kind garden music", any_workspace.photos.add(png()))
    put(any_workspace, [meme, replace(meme, id="text", photo=None)])

    def scored(*flags):
        counts = hateviz(
            "score", "--model", "tiny", "--dataset", "d", "--out", tmp_path / "out", "--json", *flags
        ).json
        return counts, [json.loads(line) for line in (tmp_path / "out").read_text().splitlines()]

    counts, (quick, text) = scored("--no-lettering")
    assert counts == {"posts": 2, "scored": 2, "without_lettering": 1}
    assert (quick["lettering"], "lettering" in text) == (False, False)
    assert scored("--no-lettering")[0]["scored"] == 0
    assert standing(any_workspace, "tiny", "d") == Standing(2, 0, 1, 1)
    counts, (whole, same) = scored()
    assert (counts, same) == ({"posts": 2, "scored": 1}, text)
    assert "lettering" not in whole
    assert whole["score"] > quick["score"]
