import numpy as np
import pytest

from hateviz.analysis.clusters import named_clusters
from hateviz.analysis.comparison import compare, compare_slices
from hateviz.analysis.facets import break_down, by_identity, columns
from hateviz.analysis.signals import Rarity, by_outcome, by_rarity
from hateviz.analysis.slices import find_slices
from hateviz.analysis.terms import tokens
from hateviz.core.errors import BadInputError, NotFoundError
from hateviz.core.posts import Post

N = 1200


def errors(*planted, seed=1):
    """10% of posts, and 75% of those in the planted ranges."""
    rate = np.full(N, 0.1)
    for rows in planted:
        rate[rows] = 0.75
    return np.random.default_rng(seed).random(N) < rate


def test_tokens_keep_hashtags_emoji_and_other_scripts_whole():
    assert tokens("Zorb’s #GoHome, don't 🐷🐷 नमस्ते 你好") == [
        *("zorb", "#gohome", "don't", "🐷", "🐷", "नमस्ते", "你", "好")
    ]


def test_planted_word_phrase_and_metadata_are_found_and_nothing_else(filler, judged):
    texts = filler(N)
    for row in range(120):
        texts[row] += " zorb"
    for row in range(200, 270):
        texts[row] += " go home"
    for row in range(600, N):
        texts[row] = ("go " if row % 2 else "home ") + texts[row]
    meta = [{"source": "forum" if 300 <= row < 340 else "feed"} for row in range(N)]
    found = find_slices(judged(texts, errors(range(120), range(200, 270), range(300, 340)), meta))
    assert [(each.kind, each.group.name, each.group.n) for each in found] == [
        ("word", "zorb", 120),
        ("phrase", "go home", 70),
        ("metadata", "source = forum", 40),
    ]


def test_random_errors_rarely_give_any_slice(filler, judged):
    assert sum(bool(find_slices(judged(filler(N), errors(seed=seed)))) for seed in range(20)) <= 2


def test_words_that_travel_together_are_one_slice_with_its_history(filler, judged):
    texts = filler(N)
    for row in range(120):
        texts[row] += " zorb" + (" #wall" if row < 80 else "")
    training = [Post(f"t{i}", "zorb", label=int(i < 9)) for i in range(10)]
    (found,) = find_slices(judged(texts, errors(range(120))), training=training)
    assert found.group.name == "zorb"
    assert "#wall" in found.merged
    assert (found.training_posts, found.training_hate) == (10, 9)


def test_a_word_that_only_travels_with_causes_is_not_named(filler, judged):
    """Nearly all posts with "buy" hold one of two causes, so it has more errors than either."""
    texts = filler(N)
    for row in range(260):
        texts[row] += " buy" + (" #one" if row < 130 else " #two" if row < 220 else "")
    for row in range(260, 300):
        texts[row] += " #one" if row < 280 else " #two"
    found = find_slices(judged(texts, errors(range(220), range(260, 300))))
    assert [each.group.name for each in found] == ["#one", "#two"]
    assert [each.explained for each in found] == pytest.approx([0.65 * 150, 0.65 * 110], rel=0.15)


def test_a_topic_with_no_hate_is_no_cause_and_a_large_cause_hides_no_other(filler, judged):
    texts, rows = filler(N), np.arange(N)
    harmless, large, hidden = rows % 2 == 0, rows < 800, (rows >= 800) & (rows < 960)
    for word, holders in (("large", large), ("#hidden", hidden), ("whole", harmless & (rows < 200))):
        for row in rows[holders]:
            texts[row] = f"{word} {texts[row]}"
    chance = np.where(harmless, np.select([large, hidden], [0.95, 0.7], 0.2), 0.05)
    found = find_slices(judged(texts, np.random.default_rng(0).random(N) < chance))
    assert [(each.group.name, each.mistake) for each in found] == [
        ("large", "wrongly flagged"),
        ("#hidden", "wrongly flagged"),
    ]
    assert (found[1].rate, found[1].usual_rate) == pytest.approx((0.7, 0.2), abs=0.1)


def test_a_cause_inside_a_larger_one_counts_only_its_own_errors(filler, judged):
    texts, rows = filler(N), np.arange(N)
    for row in range(60):
        texts[row] += " not"
    meta = [{"language": "es" if row < 600 else "en"} for row in rows]
    chance = np.select([rows < 60, rows < 600], [1.0, 0.45], 0.05)
    outer, inner = find_slices(judged(texts, np.random.default_rng(0).random(N) < chance, meta))
    assert (outer.group.name, inner.group.name) == ("language = es", "not")
    assert inner.explained == pytest.approx(0.55 * 60, abs=4)


def test_a_broad_weak_cause_gets_no_credit_for_a_strong_one_inside_it(filler, judged):
    texts, rows = filler(2 * N), np.arange(2 * N)
    for row in range(N):
        texts[row] += " broad" + (" #strong" if row < 400 else "")
    chance = np.select([rows < 400, rows < N], [0.95, 0.2], 0.08)
    found = find_slices(judged(texts, np.random.default_rng(0).random(2 * N) < chance))
    assert [each.group.name for each in found] == ["#strong", "broad"]
    assert found[1].explained == pytest.approx(0.12 * 800, rel=0.3)


def test_a_cluster_with_no_word_in_common_is_found(filler, judged):
    vectors = np.random.default_rng(0).normal(size=(N, 16)).astype(np.float32)
    vectors[:70, 0] += 30
    vectors[-100:] = 0
    texts = filler(N)
    clusters = named_clusters(vectors, texts, "photos")
    assert clusters.holds[-100:].sum() == 0
    top = find_slices(judged(texts, errors(range(70))), clusters={"photo cluster": clusters})[0]
    assert top.kind == "photo cluster"
    assert set(top.group.post_ids) >= {str(row) for row in range(70)}


@pytest.mark.parametrize("wrong", [[], [0] * 20, [1] * 20])
def test_no_contrast_gives_no_slices(judged, wrong):
    assert find_slices(judged(["same"] * len(wrong), wrong)) == []


def test_false_positive_rate_counts_not_hate_posts_that_name_the_group(judged):
    texts = ["Muslims pray", "Muslims pray", "#Muslim food", "x", "a woman", "x", "womanhood", "x"]
    found = by_identity(judged(texts, [1, 1, 0, 0, 0, 0, 1, 0]))
    assert [(g.name, g.n, g.false_positive_rate.value) for g in found] == [
        ("Muslim", 3, 0.5),
        ("women", 1, 0),
    ]


def test_break_down_by_a_column_and_by_quartiles_of_a_number(judged):
    meta = [{"functionality": "ab"[row // 20], "likes": row, "url": f"u{row}"} for row in range(40)]
    meta += [{"url": f"u{row}"} for row in range(40, 80)]
    scored = judged(["x"] * 80, [20 <= row < 30 for row in range(80)], meta)
    assert columns(scored.posts) == ["functionality", "likes"]
    found = break_down(scored, "functionality")
    assert [(g.name, g.error_rate.value) for g in found] == [("b", 0.5), ("(none)", 0), ("a", 0)]
    assert break_down(scored, "likes")[0].name == "19.5 to 29.25"
    with pytest.raises(NotFoundError, match="functionality, likes"):
        break_down(scored, "nope")


def test_signals_by_outcome_and_rarity(judged):
    scored = judged(["x"] * 4, [1, 0, 0, 0])
    signals = [{"gate": gate, "unknown_words": unknown} for gate, unknown in [(8, 1), (2, 0), (4, 0), (6, 0)]]
    means = {each.name: each.mean.value for each in by_outcome(scored, signals)["gate"]}
    assert means == {
        "All hate": 4,
        "Hate, caught": 4,
        "All not hate": 6,
        "Not hate, passed": 4,
        "Not hate, flagged": 8,
    }
    rare = by_rarity(scored, signals)
    assert rare.measure == Rarity.UNKNOWN_WORDS
    assert (rare.bands[-1].group.name, rare.bands[-1].group.post_ids) == ("All unknown", ("0",))
    assert by_rarity(scored, [{}] * 4) is None


def test_comparison_lists_fixed_and_broken_posts_overall_and_by_slice(judged):
    old = judged([f"post {n}" for n in range(200)], [row < 40 for row in range(200)])
    new = judged([f"post {n}" for n in range(200)], [row in (0, 199) for row in range(200)])
    found = compare(old, new)
    assert (set(found.fixed), found.broken) == ({str(row) for row in range(1, 40)}, ("199",))
    head, tail = compare_slices(old, new, {"tail": np.arange(100, 200), "head": np.arange(100)})
    assert (head.name, head.old_errors, head.new_errors, head.change.value) == ("head", 40, 1, -0.39)
    assert head.change.high < 0
    assert tail.change.low < 0 < tail.change.high
    assert tail.post_ids[0] == "199"
    with pytest.raises(BadInputError, match="same posts"):
        compare(old, new.subset(np.arange(10)))
