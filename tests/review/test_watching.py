"""Which texts hold a watched term, and which posts that puts in the queue."""

import io

import pytest
from PIL import Image, ImageDraw, ImageFont

from hateviz.audit.sample import draw_audit
from hateviz.core.errors import BadInputError, NotFoundError
from hateviz.core.posts import Action, Post
from hateviz.datasets.managing import propose_delete, propose_undo
from hateviz.live.receiving import Arrival, receive
from hateviz.review import watching
from hateviz.review.queues import count_waiting, next_in_queue, set_overlap
from hateviz.review.store.terms import matches_on, watched_datasets
from hateviz.review.terms import Term, terms_in
from hateviz.upkeep.purging import purge
from tests.review.test_supply import Tab
from tests.support import decide, decision, put, put_scores

# A term, texts that hold it, and texts that do not.
SPELLINGS = [
    (
        "1488",
        [
            "#1488",
            "1488!",
            "@hans_1488",
            "１４８８",
            "14\u200b88",
            "1 4 8 8",
            "1.4.8.8",
            "1️⃣4️⃣8️⃣8️⃣",
            "他说1488吧",
        ],
        ["14880", "21488", "a1488", "1488.50", "0.1488", "1 4 8 8 0", "ia88", "14 88"],
    ),
    (
        "6MWE",
        ["6mwe", "６ＭＷＥ", "6mw3", "6.M.W.E.", "6МWЕ", "𝟔𝐌𝐖𝐄", "6̶m̶w̶e̶"],
        ["6mwes", "gmwe", "mwe", "16mwe"],
    ),
    (
        "zorbil",
        [
            "Z0RB1L",
            "zorb!1",
            "zоrbіl",
            "zórbil",
            "a z o r b i l",
            "z👏o👏r👏b👏i👏l",
            "zorbil's",
            "it's z o r b i l",
        ],
        ["zorbils", "z o r b i l s", "zor bil"],
    ),
    ("zorbil", ["zooorbil", "ZZZZ0RBILLL", "z*rbil", "z**b*l"], ["zoorbil", "*orbil", "z*bil", "******"]),
    ("goon", ["gooooon", "g00n", "g*on"], ["gon"]),
    ("kkk", ["kkkkk"], ["kk", "k*k"]),
    ("1488", ["*1488*"], ["148888", "1*88"]),
    ("sos", ["$o$", "s0s"], ["505", "so sad"]),
    ("88", ["88", "(88)"], ["8 8", "8.8", "$19.88", "1988"]),
    (
        "go home",
        ["Go-home", "#GoHome", "go \n home", "go h o m e", "g0 h0me"],
        ["go. Home is far", "ago home"],
    ),
    ("(((", ["(((them)))", "（（（"], ["((a))", "(a)"]),
    ("👌", ["ok👌🏻", "👌\ufe0f"], ["OK hand", "👍"]),
    ("支那", ["你是支那人", "支 那"], ["一支，那个"]),
    ("조센", ["조센은"], ["조선"]),
    ("сор", ["это СОР", "hello сор"], ["cop", "сорок"]),
    ("a.*b", ["a.*b"], ["axxb", "ab"]),
    ("100%", ["100% sure"], ["1000"]),
    ("[a-z]+", ["[a-z]+"], ["word"]),
    ("evil.example", ["https://evil.example/x"], ["evilxexample"]),
]


@pytest.mark.parametrize(("text", "holding", "others"), SPELLINGS, ids=range(len(SPELLINGS)))
def test_a_term_matches_whole_words_through_their_disguises(text, holding, others):
    assert [each for each in holding + others if terms_in(each, [Term(text)])] == holding


@pytest.mark.parametrize("text", ["", " \u200b ", "x" * 101, "a\0b", "\ud800"], ids=range(5))
def test_a_term_that_could_never_match_is_refused(text):
    with pytest.raises(BadInputError):
        Term(text)


def watched(workspace):
    return next_in_queue(workspace, "d", "watched", 100)


def test_past_new_and_edited_posts_match_until_the_term_is_removed(any_workspace, monkeypatch):
    monkeypatch.setattr(watching, "BATCH", 2)
    texts = {"a": "1488 and 6mwe", "b": "14880", "c": "fine", "d": "#1488", "e": "6MWE"}
    put(any_workspace, [Post(name, text, label=0) for name, text in texts.items()])
    put(any_workspace, [Post("x", "1488")], "other")
    put_scores(any_workspace, dict.fromkeys(texts, 0.1))
    source = any_workspace.posts("d")
    assert watching.preview_term(source, "1488").matches == {"d": "in the text", "a": "in the text"}
    assert (list(watching.preview_term(source, "1488", 3).matches), watched(any_workspace)) == (["d"], [])

    assert [watching.add_term(source, each) for each in ("1488", "6MWE", "６mwe")] == [True, True, False]
    assert watched(any_workspace) == ["a", "d", "e"]
    receive(any_workspace, "d", [Arrival(Post("f", "1488!")), Arrival(Post("c", "now 1488"))])
    receive(any_workspace, "d", [Arrival(Post("d", "mended"))])
    tab = Tab(any_workspace, "watched")
    assert (sorted(tab.take()), tab.progress["left"]) == (["a", "c", "e", "f"], 4)
    first = tab.supply.cards[0]
    assert first.why == ["Watched term “1488” in the text.", "Watched term “6MWE” in the text."]
    assert (first.stored.score, first.stored.post.label) == (0.1, 0)
    assert [(each.term, each.counted) for each in watching.list_terms(any_workspace.posts("d"))] == [
        ("1488", "3"),
        ("6MWE", "2"),
    ]

    watching.remove_term(source, "１４８８")
    assert count_waiting(any_workspace, tab.queue.dataset, "watched") == 2
    assert watched(any_workspace) == []  # Ana holds them.
    with pytest.raises(NotFoundError):
        watching.remove_term(source, "1488")


def test_only_a_post_that_passed_before_the_term_was_known_comes_up_again(any_workspace):
    put(any_workspace, [Post(name, f"{name} 1488") for name in ("passed", "hate", "ruled", "later")])
    put_scores(any_workspace, {})
    decide(any_workspace, "passed", decision("Ana", 0))
    decide(any_workspace, "hate", decision("Ana", 1))
    decide(any_workspace, "ruled", decision("Lee", 0, Action.ADJUDICATE))
    watching.add_term(any_workspace.posts("d"), "1488")
    decide(any_workspace, "later", decision("Ana", 0))
    assert watched(any_workspace) == ["passed"]
    ana = Tab(any_workspace, "watched")
    assert ana.take() == ["passed"]
    ana.answer()
    assert (ana.take(), watched(any_workspace)) == ([], [])
    set_overlap(any_workspace, ana.queue.dataset, "watched", 2, 1)
    assert sorted(Tab(any_workspace, "watched", "Bo").take()) == ["hate", "later", "passed"]


def test_the_audit_sample_does_not_show_the_term(workspace, hateviz):
    put(workspace, [Post("a", "1488")])
    put_scores(workspace, {})
    draw_audit(workspace, workspace.posts("d"), 1)
    watching.watch(workspace, "d", "1488", lambda *_: None)
    assert hateviz("queue", "--kind", "watched", "--dataset", "d", "--json").json == [{"id": "a", "why": []}]
    tab = Tab(workspace, "watched")
    assert (tab.take(), tab.supply.cards[0].blind, tab.supply.cards[0].why) == (["a"], True, [])


def test_undoing_purging_and_deleting_lose_no_match_and_leave_none(any_workspace):
    put(any_workspace, [Post("a", "1488")])
    put(any_workspace, [Post("a", "mended"), Post("b", "fine")])
    watching.add_term(any_workspace.posts("d"), "1488")
    assert watched(any_workspace) == []
    propose_undo(any_workspace, "d").carry_out()
    put(any_workspace, [Post("c", "1488 again")])
    assert watched(any_workspace) == ["a", "c"]
    purge(any_workspace, "d", ["a"], "Lee")
    assert (watched(any_workspace), len(matches_on(any_workspace.db, range(10)))) == (["c"], 1)
    propose_delete(any_workspace, "d").carry_out()
    assert (matches_on(any_workspace.db, range(10)), watched_datasets(any_workspace.db)) == ({}, [])


def meme(text):
    image, file = Image.new("RGB", (480, 160), "white"), io.BytesIO()
    ImageDraw.Draw(image).text((30, 50), text, "black", ImageFont.load_default(48))
    image.save(file, "PNG")
    return file.getvalue()


def test_a_photos_words_match_with_no_model_at_all(workspace, monkeypatch):
    photo, gone = workspace.photos.add(meme("remember 1488")), workspace.photos.add(meme("gone"))
    put(workspace, [Post("a", "look", photo), Post("b", "1488", photo), Post("c", "lost", gone)])
    put_scores(workspace, {})
    gone.path.unlink()
    source = workspace.posts("d")
    assert watching.preview_term(source, "1488").unread == 3
    watching.add_term(source, "1488")
    with monkeypatch.context() as patch:
        patch.setenv("HATEVIZ_LETTERING", "false")
        assert watched(workspace) == ["b"]
    put(workspace, [Post("d", "", photo)])
    tab = Tab(workspace, "watched")
    assert watched(workspace) == tab.take() == ["a", "b", "d"]
    assert [card.why for card in tab.supply.cards[:2]] == [
        ["Watched term “1488” in the photo."],
        ["Watched term “1488” in the text and the photo."],
    ]
    assert watching.preview_term(source, "remember").matches == dict.fromkeys("ab", "in the photo")


def test_the_commands_and_an_import(workspace, hateviz, tmp_path):
    def terms(*arguments):
        return hateviz("terms", *arguments, "--dataset", "d", "--json")

    put(workspace, [Post("a", "so (((they))) say"), Post("b", "fine")])
    assert terms("preview", "(((").json["posts"] == [
        {"id": "a", "where": "in the text", "text": "so (((they))) say"}
    ]
    assert terms("add", "(((").json == {"term": "(((", "posts": 1, "searched": True, "new": True}
    (tmp_path / "more.csv").write_text("id,text\nc,(((them)))\n")
    assert hateviz("import", tmp_path / "more.csv", "--dataset", "d").code == 0
    assert terms("list").json == [{"term": "(((", "posts": 2, "searched": True}]
    assert hateviz("queue", "--kind", "watched", "--dataset", "d", "--json").json == [
        {"id": post_id, "why": ["Watched term “(((” in the text."]} for post_id in "ac"
    ]
    assert (terms("remove", "(((").code, watched(workspace)) == (0, [])
    assert "does not watch" in terms("remove", "(((").err
