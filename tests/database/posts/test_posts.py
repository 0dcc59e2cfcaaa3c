from datetime import UTC, datetime, timedelta

import pytest

from hateviz.core.errors import BadInputError
from hateviz.core.filters import ERRORS, PostFilter
from hateviz.core.posts import Post, Score, Split
from hateviz.database.models import MAIN_USE
from hateviz.database.posts import search
from hateviz.database.posts.samples import sample_revisions
from hateviz.datasets.store.lists import save_selection
from hateviz.models.store.catalogue import save_threshold
from tests.support import decide, decision, png, put, put_scores


@pytest.fixture
def posts(any_workspace):
    photo = any_workspace.photos.add(png())
    put(
        any_workspace,
        [
            Post(
                "a",
                "Send them HOME now",
                photo,
                Split.TRAIN,
                1,
                {"threat": 1},
                meta={'si"te': "Blog", "n": 1},
            ),
            Post("b", "home, send 100%", None, Split.DEV, 0, meta={'si"te': "blog", "n": 10}),
            Post("c", "homework 🐷 @you", None, Split.TEST, 1),
            Post("d", "我们回家吧 AND not", None, None, 0),
            Post("e-1", "unscored", None, None, None),
        ],
    )
    put(any_workspace, [Post("z", "home")], "other")
    put_scores(
        any_workspace, {"a": Score(0.99, trained_on=True, out_of_fold=0.2), "b": 0.5, "c": 1.0, "d": 0.2}
    )
    put_scores(any_workspace, {"a": 0.9, "b": 0.9, "c": 0.1, "d": 0.1}, "second")
    decide(any_workspace, "d", decision("ann", 1))
    return any_workspace.posts("d")


def found(posts, **fields):
    which = PostFilter(**fields)
    ids = [stored.post.id for stored in posts.all(which)]
    assert posts.count(which) == len(ids)
    return " ".join(ids)


def test_search(posts):
    expected = {
        "home": "a b c",
        '"home"': "a b",
        "send home": "a b",
        '"them home"': "a",
        "🐷": "c",
        "home 🐷": "c",
        "回家": "d",
        "%": "b",
        "_": "",
        "AND": "d",
        "@you": "c",
        "e-1": "e-1",
        '" * NEAR( \\': "",
    }
    assert {search: found(posts, search=search) for search in expected} == expected


def test_both_databases_pass_over_the_same_accents(any_workspace):
    texts = {
        "composed": "Un café très fort",
        "decomposed": "Un cafe\u0301 tre\u0300s fort",
        "plain": "un CAFE tres fort",
        "stacked": "Người Việt ở İstanbul",
        "stroke": "Søren in Łódź, Straße",
        "cyrillic": "Мой дом",
        "greek": "καλός κόσμος",
        "sign": "Déjà+vu",
    }
    put(any_workspace, [Post(post_id, text) for post_id, text in texts.items()])
    posts, coffee = any_workspace.posts("d"), "composed decomposed plain"
    expected = dict.fromkeys(["cafe", "CAFÉ", "cafe\u0301", '"cafe tres"', "trè"], coffee)
    expected |= dict.fromkeys(["nguoi viet", "VIỆT", "istanbul"], "stacked")
    expected |= {"łodz": "stroke", "søren": "stroke", "soren": "", "strasse": ""}
    expected |= {"мой": "cyrillic", "мои": "", "Κόσμος": "greek", "κοσμος": ""}
    expected |= {"deja": "sign", "déjà+VU": "sign", "DÉJÀ+vu": ""}
    assert {search: found(posts, search=search) for search in expected} == expected


def test_days_are_in_utc_and_include_both_ends(any_workspace):
    times = {
        "before": "2024-03-01T00:30+01:00",
        "first": "2024-03-01T00:00Z",
        "last": "2024-03-02T23:59:59.5Z",
    }
    timed = [Post(name, name, time=datetime.fromisoformat(time)) for name, time in times.items()]
    put(any_workspace, [*timed, Post("never", "never")])
    posts = any_workspace.posts("d")
    assert found(posts, since="2024-03-01", until="2024-03-02") == "first last"
    assert found(posts, until="2024-03-01") == "before first"
    assert found(posts, since="0001-01-01", until="9999-12-31") == "before first last never"
    assert found(posts, since=datetime.now(UTC).date() - timedelta(1)) == "never"


def test_a_post_carries_its_own_score_beside_an_out_of_fold_one(posts):
    both = {stored.post.id: (stored.score, stored.own_score) for stored in posts.all(PostFilter(model="m"))}
    assert (both["a"], both["b"], both["e-1"]) == ((0.2, 0.99), (0.5, None), (None, None))
    assert posts.get("a", model="second").own_score is None


def test_filters_on_the_post(posts):
    assert found(posts, splits=("dev", "none")) == "b d e-1"
    assert found(posts, labels=(0, None)) == "b e-1"
    assert found(posts, labels=(0,), by_original_label=True) == "b d"
    assert found(posts, changed=True) == found(posts, reviewed=True) == "d"
    assert found(posts, has_photo=True) == found(posts, answers={"threat": "yes"}) == "a"
    assert found(posts, meta={'si"te': "blog"}) == "b"
    assert found(posts, meta={"n": 1}) == "a"


def test_errors_come_from_out_of_fold_scores_and_the_threshold_in_force(posts, any_workspace):
    assert found(posts, model="m") == "a b c d e-1"
    assert found(posts, model="m", outcomes=ERRORS) == "a b d"
    assert found(posts, model="m", outcomes=("fp",), threshold=0.6) == ""
    assert found(posts, model="m", min_score=0.2, max_score=0.5) == "a d"
    assert found(posts, model="m", min_score=0.5, max_score=1) == "b c"
    assert found(posts, model="m", other_model="second", disagree=True) == "a c"
    assert found(posts, model="m", outcomes=ERRORS, other_model="second", other_outcomes=("tp",)) == "a"
    save_threshold(posts.db, put_scores(any_workspace, {"b": 0.6}, "third"), MAIN_USE, 0.7, {})
    assert found(posts, model="third", outcomes=("tn",)) == "b"
    with pytest.raises(BadInputError, match="Choose a model"):
        found(posts, outcomes=ERRORS)


def test_paging_visits_each_post_once_in_every_order(posts):
    selection = save_selection(posts, ["c", "gone", "a", "d"])
    expected = {
        "position": "a c d",
        "highest": "c d a",
        "lowest": "a d c",
        "uncertain": "a d c",
        "selection": "c a d",
    }
    for order, ids in expected.items():
        which, seen, after = PostFilter(model="m", selection=selection), [], None
        while not seen or after:
            page = posts.page(which, order=order, after=after, size=1)
            seen, after = [*seen, page.posts[0].post.id], page.next
        assert " ".join(seen) == ids, order
        assert [posts.page(which, order=order, size=1, skip=n).posts[0].post.id for n in range(3)] == seen


@pytest.mark.parametrize(("match_range", "texts_read"), [(2, 1000), (7, 4), (1000, 8), (1000, 1000)])
def test_a_common_word_is_found_in_order_among_edited_posts(
    any_workspace, monkeypatch, match_range, texts_read
):
    monkeypatch.setattr(search, "_TEXTS_READ", texts_read)
    monkeypatch.setattr(search, "_MATCHES_A_RANGE", match_range)
    put(any_workspace, [Post(f"{n}", "common") for n in range(9)], "earlier")
    texts = {f"{n}": "rare" if n % 4 == 1 else "common" for n in range(30)} | {"common": "found by its id"}
    put(any_workspace, [Post(i, text, label=int(i in ("0", "28"))) for i, text in texts.items()])
    put(any_workspace, [Post(f"{n}", "common") for n in range(9)], "later")
    edits = {"1": "now common", "2": "now rare", "13": "common too"}
    put(any_workspace, [Post(i, text) for i, text in edits.items()])
    posts, which = any_workspace.posts("d"), PostFilter(search="common")

    expected = [i for i, text in (texts | edits).items() if "common" in f"{i} {text}"]
    assert [stored.post.id for batch in posts.batches(which, size=2) for stored in batch] == expected
    assert [posts.count(which, most=most) for most in (3, 20, 99)] == [3, 20, len(expected)]
    assert [stored.post.id for stored in posts.page(which.but(labels=(1,)), size=2).posts] == ["0", "28"]


def test_a_sample_follows_one_rule_whether_looked_up_or_scanned(any_workspace):
    put(any_workspace, [Post("z", "elsewhere")], "earlier")
    put(any_workspace, [Post(f"{n}", "text") for n in range(400)])
    put(any_workspace, [Post(f"{n}", "edited") for n in range(0, 400, 4)])
    posts = any_workspace.posts("d")
    every = {stored.revision_id for stored in posts.all()}
    for share in (0.05, 0.15, 0.5):
        expected = {revision for revision in every if revision * 2654435769 % 2**32 < share * 2**32}
        assert sample_revisions(posts, PostFilter(), share) == expected
        assert len(expected) == pytest.approx(400 * share, abs=6)


def test_a_filter_survives_a_url():
    which = PostFilter(search='a "b"', labels=(1, None), meta={"n": 1}, model="m", min_score=0.0)
    assert PostFilter.from_text(which.to_text()) == which
    with pytest.raises(BadInputError, match="labels"):
        PostFilter.from_text('{"labels": [7]}')
