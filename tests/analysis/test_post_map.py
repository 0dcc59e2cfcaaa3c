import numpy as np
import pytest

import hateviz as package
from hateviz.analysis import post_map
from hateviz.analysis.charts.post_map import map_figure
from hateviz.analysis.clusters import Embedder
from hateviz.core.posts import Post
from hateviz.review.masking import masked
from tests.support import decide, decision, put


@pytest.fixture
def topics(any_workspace, monkeypatch):
    """Forty posts on cats and forty on rain, whose vectors lie apart."""

    def vectors(_, posts):
        noise = np.random.default_rng(0).normal(size=(len(posts), 8)).astype(np.float32)
        noise[:, 0] += [20 if "cats" in post.text else -20 for post in posts]
        return {"text": noise}

    monkeypatch.setattr(Embedder, "vectors", vectors)
    posts = [
        Post(str(n), f"{'cats' if n < 40 else 'rain'} {n}", label=n % 2 if n else None) for n in range(80)
    ]
    put(any_workspace, [*posts, Post("blank", " ")])
    with package.Workspace(any_workspace.folder) as opened:
        yield opened


def test_topics_lie_apart_and_colours_follow_labels_errors_and_tags(topics, any_workspace, hateviz, tmp_path):
    topics.add_scores({str(n): 0.9 for n in range(4)} | {"5": 0.1}, "d", "m")
    topics.tag(["1", "2"], "d", "pets")
    found = hateviz("map", "--dataset", "d", "--json", "--out", tmp_path / "map.pdf").json
    places = np.array([(point["x"], point["y"]) for point in found["points"]])
    nearest = np.argsort(np.linalg.norm(places[:, None] - places, axis=2), axis=1)[:, 1]
    assert (found["total"], (nearest < 40).tolist()) == (80, [True] * 40 + [False] * 40)
    assert (tmp_path / "map.pdf").read_bytes().startswith(b"%PDF-")

    def groups(**options):
        return package.table(topics.analyses("d").map(**options)).iloc[:6, -1].tolist()

    decide(any_workspace, "3", decision("Ana", 0))
    assert groups()[:4] == ["No label", "Hate", "Not hate", "Not hate"]
    unjudged, flagged = "No label or no score", "Wrongly flagged"
    assert groups(colour="error", model="m") == [unjudged, "Right", flagged, flagged, unjudged, "Hate missed"]
    assert groups(colour="tag")[:2] == ["No tag", "Tag: pets"]
    assert "Name the model" in hateviz("map", "--dataset", "d", "--colour", "error").err
    assert "needs 5 posts with a photo" in hateviz("map", "--dataset", "d", "--by", "photo").err


def test_a_large_set_is_sampled_and_says_so(topics, monkeypatch):
    monkeypatch.setattr(post_map, "MAP_POSTS", 20)
    found = topics.analyses("d").map()
    assert 15 < len(found.points) < 25
    assert f"sample of {len(found.points)} of the 81 posts" in found.notes[-1]


@pytest.mark.parametrize("distinct", [1, 2, 3, 4])
def test_copies_get_places_of_their_own(distinct):
    places = post_map.flatten(np.eye(8, dtype=np.float32)[np.arange(8) % distinct])
    assert np.isfinite(places).all()
    assert len(np.unique(places, axis=0)) == 8


def test_hover_text_is_masked_before_it_is_cut_and_stays_text():
    point = post_map.MapPoint("<i>", 0, 0, "Tag: zorblax", f"<a href=x>{'a' * 73} zorblax", None)
    found = post_map.PostMap("text", "d", "tag", [point], 1)
    (trace,) = map_figure(found, lambda text: masked(text, ("zorblax",))).panels[0].figure["data"]
    assert trace["hovertext"] == [f"&lt;a href=x&gt;{'a' * 73} z••••…<br>&lt;i&gt;"]
    assert trace["name"] == "Tag: z•••••• (1)"
