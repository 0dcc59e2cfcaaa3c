import random
from itertools import product
from statistics import fmean

import pytest
from sklearn.metrics import average_precision_score, roc_auc_score, zero_one_loss

from hateviz.analysis.comparison import compare_models
from hateviz.analysis.evaluation import model_or_group
from hateviz.analysis.sampling import shared_sample
from hateviz.audit.held_out import held_out_set
from hateviz.audit.sample import audit_labels
from hateviz.audit.verdict import judge
from hateviz.core.posts import Post, Score, Split
from hateviz.models.catalogue import get_model, promote
from tests.support import put, put_scores


def judged(team, old="old", new="new"):
    return judge(team.source, *(get_model(team.workspace, name) for name in (old, new)))


def memoriser(team, learned):
    """Perfect on what it learned, and otherwise worse than the old model."""
    scores = team.scores(0.2) | {i: Score(float(team.truth[i]), trained_on=True) for i in learned}
    return put_scores(team.workspace, scores, "new")


def test_posts_that_a_model_was_fitted_to_give_no_verdict(any_team):
    team = any_team
    ids = team.arrive(2000, 0.2)
    team.label(ids[:400], queue="uncertain")
    new = memoriser(team, ids[:400])
    result = compare_models(team.source, get_model(team.workspace, "old"), new, None, 5000)
    assert (result.panels, result.learned) == ([], 400)
    assert (result.verdict, result.judgement.more_labels) == ("undecided", 400)

    team.audit(500)
    assert judged(team).verdict == "worse"
    assert judged(team, "new", "old").reason.startswith(
        "old is better than new: average precision changes by +"
    )


def test_groups_of_seeds_are_judged_and_broken_down_by_the_audit_samples_weights(any_team):
    team = any_team
    team.arrive(2000, 0.2)
    scores = {name: [team.scores(skill) for _ in range(3)] for name, skill in (("a", 0.5), ("b", 2.5))}
    for name, runs in scores.items():
        for seed, run in enumerate(runs):
            put_scores(team.workspace, run, f"{name}-seed{seed}")
    team.audit(300)
    audit = audit_labels(team.source)
    ids, labels = zip(*((each.post.id, each.post.label) for each in audit.posts), strict=True)

    def mean(figure, name):
        return fmean(
            figure(labels, [run[at] for at in ids], sample_weight=audit.weights) for run in scores[name]
        )

    def error_rate(labels, run, sample_weight):
        return zero_one_loss(labels, [score >= 0.5 for score in run], sample_weight=sample_weight)

    a, b = (model_or_group(team.workspace, name) for name in "ab")
    result = compare_models(team.source, a, b, None, 5000)
    gain = mean(average_precision_score, "b") - mean(average_precision_score, "a")
    assert (result.verdict, result.judgement.change.value) == ("better", pytest.approx(gain))
    assert result.panels[0].comparison.differences["roc_auc"].new == pytest.approx(mean(roc_auc_score, "b"))
    sample = shared_sample(team.source, [b], None, 5000)
    assert sample.coverage.basis == "audit"
    assert sample.scored.whole().error_rate.value == pytest.approx(mean(error_rate, "b"))


def test_posts_that_were_reviewed_before_their_draw_count_only_with_innocent_scores(team):
    """Without the top of its own queue, the old model would look worse than its equal."""
    team.arrive(2000, 0.2, scored=False)
    old, equal = team.scores(1.5), team.scores(1.5)
    promote(team.workspace, put_scores(team.workspace, old, "old").name)
    put_scores(team.workspace, equal, "equal")
    top = sorted(old, key=old.get)[-400:]
    team.label(top, queue="highest")
    put_scores(
        team.workspace, equal | {i: Score(team.truth[i], {}, True, equal[i]) for i in top}, "retrained"
    )
    put_scores(team.workspace, equal | {i: float(team.truth[i]) for i in top}, "file")
    team.audit(500)

    fair, out_of_fold, unknown = (judged(team, new=name) for name in ("equal", "retrained", "file"))
    assert (fair.verdict, fair.notes) == ("undecided", [])
    assert out_of_fold.change == fair.change
    assert unknown.evidence[0].posts == 500 < fair.evidence[0].posts
    assert unknown.change.value > fair.change.value + 0.05


def test_audit_posts_that_a_model_learned_cannot_judge_it_nor_can_their_copies(team):
    team.arrive(1000, 0.3)
    ids = team.audit(200)
    memoriser(team, ids[:150])
    put(team.workspace, [Post(i, f"POST  {i}") for i in ids[150:]], "other")
    put_scores(team.workspace, dict.fromkeys(ids[150:], Score(1.0, trained_on=True)), "new", "other")
    found = judged(team)
    assert (found.verdict, found.evidence[0].posts) == ("undecided", 0)
    assert found.notes == ["new may have trained on 200 of the audit posts, which are left out."]


def test_memorised_raids_do_not_make_a_model_better(any_workspace):
    """Each raid has a post that trains and one that judges."""
    names = ["".join(letters) for letters in product(("ba", "ke", "mi", "no"), repeat=3)]
    truth, chance = {name: at % 2 for at, name in enumerate(names)}, random.Random(0)
    put(
        any_workspace,
        [
            Post(f"{name} {split}", f"all {name} people ruin our town {at}", None, split, truth[name])
            for name in names
            for at, split in enumerate((Split.TRAIN, Split.TEST))
        ],
    )
    guesses = {name: chance.random() for name in names}
    old = put_scores(any_workspace, {f"{name} test": guesses[name] for name in names}, "old")
    found = []
    for model, out_of_fold in (("folded", guesses), ("tuned", {})):
        scores = {f"{name} train": Score(truth[name], {}, True, out_of_fold.get(name)) for name in names}
        new = put_scores(any_workspace, scores | {f"{name} test": truth[name] for name in names}, model)
        found.append(judge(any_workspace.posts("d"), old, new))
    assert [(each.verdict, each.evidence[1].posts) for each in found] == [("undecided", 64), ("undecided", 0)]
    assert found[0].change.value == pytest.approx(0)


def test_corrections_on_test_posts_count_only_once_every_post_was_reviewed(team):
    ids = team.arrive(400, 0.3, labelled=True, split=Split.TEST)
    scores = team.scores(1.2)
    put_scores(team.workspace, scores, "new")
    before = judged(team)
    as_new_says = {i: int(score >= 0.5) for i, score in scores.items()}
    team.label([i for i in ids if as_new_says[i] != team.truth[i]], as_new_says, queue="errors")
    after = judged(team)
    assert (after.verdict, after.change) == ("undecided", before.change)
    assert "do not count" in after.notes[0]
    team.label(ids, as_new_says, queue="all")
    assert judged(team).verdict == "better"


def test_a_few_gaps_in_a_far_better_model_leave_the_verdict_standing(team):
    ids = team.arrive(1000, 0.3)
    drawn = team.audit(300)
    team.model("new", 4, [i for i in ids if i not in drawn[:3]])
    found = judged(team)
    assert (found.verdict, found.evidence[0].posts) == ("better", 297)
    assert "new has no score for" in found.notes[0]
    team.model("idle", 1, ids[:10])
    found = judged(team, new="idle")
    assert (found.more_labels, "idle has no score for most" in found.reason) == (0, True)


def test_a_threshold_changes_no_verdict_and_equal_scores_ask_for_nothing(team):
    team.arrive(600, 0.3)
    scores = team.scores(1.2)
    put_scores(team.workspace, scores, "a", threshold=0.99)
    put_scores(team.workspace, {i: score / 2 for i, score in scores.items()}, "b", threshold=0.2)
    team.audit(100)
    found = judged(team, "a", "b")
    assert (found.verdict, found.change.value, found.more_labels) == ("undecided", 0, 0)


def test_with_no_posts_left_to_draw_it_says_so(team):
    team.arrive(30, labelled=True, split=Split.TEST)
    team.model("new", 1.2)
    assert "30 test posts (3 hate) are too few" in judged(team).reason
    assert "only 0 posts here could still be drawn" in judged(team).reason


def test_the_audit_panel_is_weighted(team):
    team.arrive(1000)
    scores = team.scores(2)
    new = put_scores(team.workspace, scores, "new")
    ids = team.audit(200)
    (audit, _) = compare_models(team.source, get_model(team.workspace, "old"), new, None, 5000).panels
    expected = average_precision_score(
        [team.truth[i] for i in ids],
        [scores[i] for i in ids],
        sample_weight=audit_labels(team.source).weights,
    )
    assert audit.comparison.differences["average_precision"].new == pytest.approx(expected, abs=1e-3)


def test_a_large_test_split_is_sampled_and_its_notes_count_every_post(any_team):
    team = any_team
    ids = team.arrive(400, 0.3, labelled=True, split=Split.TEST)
    team.label(ids[:30], {i: 1 - label for i, label in team.truth.items()}, queue="errors")
    _, test = held_out_set(team.source, most_test_posts=100)
    imported = {stored.revision_id: (stored.original_label, 1.0) for stored in team.source.all()}
    assert test.labels.items() <= imported.items()
    assert len(test.labels) == pytest.approx(100, abs=3)
    assert "on 30 test posts do not count" in test.notes[0]
    assert test.notes[1] == f"From a fixed random sample of {len(test.labels)} of the 400 test posts."


def test_test_posts_cannot_judge_a_model_that_learned_them_or_their_copies(any_team):
    team = any_team
    ids = team.arrive(100, 0.3, labelled=True, split=Split.TEST)
    memoriser(team, ids[:10])
    put(team.workspace, [Post(i, f"POST  {i}") for i in ids[10:50]], "other")
    put_scores(team.workspace, dict.fromkeys(ids[10:30], Score(1.0, trained_on=True)), "new", "other")
    assert judged(team).evidence[1].revision_ids == [stored.revision_id for stored in team.source.all()[30:]]
