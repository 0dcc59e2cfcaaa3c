from datetime import UTC, date, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest

import hateviz
from hateviz.analysis.report import View, make_report
from hateviz.analysis.trends.summary import trends
from hateviz.core.filters import PostFilter
from hateviz.core.posts import Action, Post
from hateviz.models.catalogue import get_model, promote
from hateviz.models.store.catalogue import save_threshold
from tests.audit.conftest import Team
from tests.support import decide, decision, put, put_scores

MONDAY = datetime(2026, 3, 2, tzinfo=UTC)


def day(number, hour=12):
    return MONDAY + timedelta(number, hours=hour)


def found_in(workspace, by="day", model="m"):
    return trends(workspace.posts("d"), get_model(workspace, model), by)


def week(workspace, flagged, said=lambda number, at: ""):
    """Days of 200 posts of random words, with this many flagged on each."""
    random, posts, scores = np.random.default_rng(0), [], {}
    for number, count in enumerate(flagged):
        for at in range(200):
            text = " ".join(f"w{word}" for word in random.zipf(1.3, 12)) + said(number, at)
            posts.append(Post(f"{number}-{at}", text, time=day(number)))
            scores[posts[-1].id] = 0.9 if at < count else 0.3 + at / 1000
    put(workspace, posts)
    put_scores(workspace, scores)
    promote(workspace, "m")
    return scores


def test_periods_run_from_the_first_post_to_the_last(any_workspace):
    last_instant = MONDAY - timedelta(microseconds=1)
    times = {"a": day(-3), "b": last_instant, "c": MONDAY, "d": day(15)}
    put(any_workspace, [Post(name, name, time=time) for name, time in times.items()])
    put_scores(any_workspace, {"a": 0.5, "b": 0.49, "d": 0.9})

    def rows(by):
        return [
            (r["start"], r["posts"], r["scored"], r["flagged"]) for r in found_in(any_workspace, by).to_json()
        ]

    assert rows("month") == [("2026-02-01", 1, 1, 1), ("2026-03-01", 3, 2, 1)]
    assert rows("week") == [
        ("2026-02-23", 2, 2, 1),
        ("2026-03-02", 1, 0, 0),
        ("2026-03-09", 0, 0, 0),
        ("2026-03-16", 1, 1, 1),
    ]
    assert [posts for _, posts, *_ in rows("day")] == [1, 0, 1, 1, *[0] * 14, 1]


def test_a_post_with_no_time_counts_when_it_first_arrived(any_workspace, monkeypatch):
    for number, post in enumerate([Post("a", "one"), Post("b", "two"), Post("a", "edited")]):
        monkeypatch.setattr("hateviz.database.posts.imports.now", lambda number=number: day(number))
        put(any_workspace, [post])
    put_scores(any_workspace, {"a": 0.9})
    found = found_in(any_workspace)
    assert [(each.start.day, each.counts.flagged) for each in found.periods] == [(2, 1), (3, 0)]
    assert [each.post.id for each in any_workspace.posts("d").all(found.periods[0].which)] == ["a"]


def test_overturned_flags_and_the_backlog_follow_the_decisions(any_workspace):
    put(any_workspace, [Post(f"p{at}", f"p{at}", label=0, time=day(at // 5 * 2)) for at in range(7)])
    model = put_scores(any_workspace, {f"p{at}": 0.4 if at == 4 else 0.9 for at in range(7)})
    decide(any_workspace, "p0", decision("Ana", 0, made_at=day(0)), decision("Ben", 0, made_at=day(2)))
    decide(any_workspace, "p1", decision("Ana", 1, made_at=day(1)))
    decide(any_workspace, "p2", vote := decision("Ana", 0, made_at=day(1)))
    decide(any_workspace, "p2", decision("Ana", action=Action.UNDO, undoes=vote.id, made_at=day(2)))
    decide(any_workspace, "p4", decision("Ana", 0, made_at=day(0)))
    decide(any_workspace, "p5", decision("Ana", 1, made_at=day(90)))
    rows = found_in(any_workspace).to_json()
    assert [(r["reviewed_flags"], r["overturned"], r["backlog"]) for r in rows] == [
        (2, 1, 3),
        (0, 0, 2),
        (1, 0, 3),
    ]
    save_threshold(any_workspace.db, model, "review", 0.95, {})
    assert [each.backlog for each in found_in(any_workspace).periods] == [0, 0, 0]


def test_prevalence_comes_from_the_audit_and_never_from_a_queue(any_workspace):
    team = Team(any_workspace)
    ids = [i for number, rate in enumerate((0.05, 0.4)) for i in team.arrive(600, rate, time=day(number))]
    team.label([i for i in ids if team.truth[i]][::4], queue="highest")
    assert [each.prevalence for each in found_in(any_workspace, model="old").periods] == [None, None]
    team.audit(200)
    team.arrive(300, 0.9, time=day(1))
    low, high = (each.prevalence.share for each in found_in(any_workspace, model="old").periods)
    assert low.low < 0.05 < low.high < 0.2
    # A third of the second day came after the last draw.
    assert low.high < high.low < (240 + 270) / 900 < high.high


def test_the_command_gives_an_alert_with_a_link_to_its_posts(workspace, hateviz, tmp_path):
    week(workspace, [15, 18, 16, 33])
    rows = hateviz("trends", "--dataset", "d", "--by", "day", "--json").json
    assert [(row["flagged"], len(row["alerts"])) for row in rows] == [(15, 0), (18, 0), (16, 0), (33, 1)]
    link = parse_qs(urlsplit(rows[-1]["alerts"][0]["link"]).query)
    assert workspace.posts("d").count(PostFilter.from_text(link["filter"][0])) == 33
    ran = hateviz("trends", "--dataset", "d", "--out", tmp_path / "trends.svg")
    assert "The flag rate rose to 16.5% on Thursday 5 Mar" in ran.out
    assert "Backlog" in (tmp_path / "trends.svg").read_text()
    report = make_report(workspace, View("d", "m", None))
    assert {"trends", "alerts"} <= {each.name for each in report.figures}


def test_another_model_or_threshold_is_no_change_in_the_posts(workspace):
    scores = week(workspace, [16] * 6)
    put_scores(workspace, {i: 0.9 for i in scores if i[0] in "45" or int(i[2:]) < 10}, "eager")
    save_threshold(workspace.db, get_model(workspace, "m"), "main", 0.4, {})
    assert found_in(workspace).alerts == found_in(workspace, model="eager").alerts == []
    assert {each.counts.flagged for each in found_in(workspace).periods} == {116}


def test_a_new_word_rises_from_its_first_day_and_copies_count_once(any_workspace):
    week(any_workspace, [0] * 6, lambda number, at: " 6MWE" if number >= 3 and at < 10 else "")
    put(any_workspace, [Post(f"copy {at}", "buy cheap pills", time=day(5)) for at in range(40)])
    (word,) = found_in(any_workspace).words
    assert (word.word, word.since.start, word.before) == ("6mwe", date(2026, 3, 5), 0)
    assert any_workspace.posts("d").count(word.which) == 30


def test_a_change_that_lasts_is_one_piece_of_news(workspace):
    week(workspace, [16, 16, 16, 50, 16, 45, 45])
    assert [[each.period.start.day for each in run] for run in found_in(workspace).news] == [[7, 8], [5]]


def test_a_stray_date_hides_nothing(workspace):
    week(workspace, [16, 16, 16, 40])
    put(workspace, [Post("far", "far", time=datetime(2099, 1, 1, tzinfo=UTC))])
    found = found_in(workspace, None)
    assert (found.by, len(found.charted), len(found.news), found.periods[-1].start.year) == (
        "day",
        4,
        1,
        2099,
    )


def test_python_names_a_step_that_does_not_exist(workspace):
    week(workspace, [16])
    with hateviz.Workspace(workspace.folder) as opened:
        assert hateviz.table(opened.trends("d", "week"))["Flagged"].tolist() == [16]
        with pytest.raises(hateviz.HatevizError, match="day, week or month"):
            opened.trends("d", "year")
