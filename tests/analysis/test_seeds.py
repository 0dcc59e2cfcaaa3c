"""Groups of seeds in comparisons, group rates and Figure 2, and the AUCs of a group."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score, roc_auc_score

import hateviz as package
from hateviz.analysis.bias import bias_aucs
from hateviz.analysis.charts import performance
from hateviz.analysis.groups import Scored
from hateviz.analysis.metrics import paired_differences
from hateviz.audit.evidence import WeightedLabels, weigh_evidence
from hateviz.core.posts import Post, Split
from tests.support import put

POSTS = 300
LABELS = np.arange(POSTS) % 2


def recipe(random, hardness, labels=LABELS, skill=1.2, luck=0.3, seeds=3):
    """Seeds differ in skill by `luck`, and each has noise of its own on each post."""
    skills = random.normal(skill, luck, (seeds, 1))
    return expit(skills * (labels - 0.5) + hardness + random.normal(0, 0.3, (seeds, len(labels))))


@pytest.mark.parametrize("luck", [0.0, 0.3])
def test_two_groups_from_one_recipe_are_rarely_called_different(luck):
    random, called, by_one_seed = np.random.default_rng(0), 0, 0
    sample = WeightedLabels(LABELS == 1, np.ones(POSTS), grows=False)
    for _ in range(200):
        hardness = random.normal(size=POSTS)
        old, new = (recipe(random, hardness, luck=luck) for _ in range(2))
        called += weigh_evidence([(sample, old, new)]).outcome != "undecided"
        by_one_seed += weigh_evidence([(sample, old[0], new[0])]).outcome != "undecided"
    assert called <= 14
    assert by_one_seed > 80 or not luck


def test_the_interval_of_a_change_covers_seeds_and_still_finds_a_real_one():
    random, found = np.random.default_rng(1), {1.2: 0, 2.6: 0}
    for _ in range(10):
        hardness = random.normal(size=POSTS)
        for skill in found:
            old, new = recipe(random, hardness), recipe(random, hardness, skill=skill)
            change = paired_differences(LABELS, old, new, thresholds=[0.5] * 6)["roc_auc"]
            found[skill] += change.significant
    assert found[1.2] <= 1
    # Three seeds a side leave few degrees of freedom, so even a large gain is found only most of the time.
    assert found[2.6] > 5


def test_the_aucs_of_a_group_equal_scikit_learns_by_the_weights():
    random = np.random.default_rng(0)
    scores, weights = random.random(POSTS).round(1) + 0.25 * LABELS, random.uniform(1, 4, POSTS)
    posts = [Post(str(n), f"post {n}", label=int(label)) for n, label in enumerate(LABELS)]
    inside, hate = np.arange(POSTS) < 90, LABELS == 1
    found = bias_aucs(Scored(posts, scores, 0.5, weights), np.arange(90))
    for name, rows in {
        "subgroup_auc": inside,
        "bpsn_auc": (inside & ~hate) | (~inside & hate),
        "bnsp_auc": (inside & hate) | (~inside & ~hate),
    }.items():
        wanted = roc_auc_score(LABELS[rows], scores[rows], sample_weight=weights[rows])
        assert found[name].value == pytest.approx(wanted)
        assert wanted - 0.2 < found[name].low < wanted < found[name].high

    assert not any(bias_aucs(Scored(posts, scores, 0.5, weights * 0), np.arange(90)).values())
    harmless = bias_aucs(Scored(posts, scores, 0.5), np.array([0, 2]))
    assert [name for name, each in harmless.items() if each] == ["bpsn_auc"]
    perfect = bias_aucs(Scored(posts, LABELS * 1.0, 0.5), np.arange(4))["subgroup_auc"]
    assert perfect.low < 0.5 < perfect.value == 1


def test_groups_of_seeds_are_compared_broken_down_and_pooled(any_workspace, hateviz):
    random = np.random.default_rng(0)
    texts = [f"{'women' if n < 100 else 'cats'} {n}" for n in range(POSTS)]
    put(any_workspace, [Post(str(n), texts[n], None, Split.TEST, n % 2) for n in range(POSTS)])
    hardness = random.normal(size=POSTS)
    scores = {"a": recipe(random, hardness, luck=0.1), "b": recipe(random, hardness, skill=3, luck=0.1)}
    with package.Workspace(any_workspace.folder) as workspace:
        for name, runs in scores.items():
            for seed, run in enumerate(runs):
                workspace.add_scores({str(n): at for n, at in enumerate(run)}, "d", f"{name}-seed{seed}")
        workspace.tag([str(n) for n in range(100)], "d", "named")
        analyses = workspace.analyses("d")
        panels = performance.scores(analyses.evaluate_all(["a", "b-seed0"], "test")).panels
        assert analyses.compare("a-seed0", "b").verdict == "better"
        assert "BPSN AUC low" in package.table(analyses.groups("a"), "auc-by-identity")
    assert [panel.title for panel in panels] == ["a, 3 seeds", "b-seed0"]
    bars = np.histogram(scores["a"][:, LABELS == 1], 25, (0, 1))[0] / 3
    assert panels[0].figure["data"][1]["y"] == pytest.approx(bars)

    def mean(figure, name, rows=slice(None)):
        return np.mean([figure(LABELS[rows], run[rows]) for run in scores[name]])

    def error_rate(labels, run):
        return ((run >= 0.5) != labels).mean()

    where = "--dataset", "d", "--home", any_workspace.folder
    compared = hateviz("compare", "--old", "a", "--new", "b", *where, "--json").json
    assert (compared["verdict"], compared["models"]["old"]) == ("better", [f"a-seed{n}" for n in range(3)])
    gain = mean(average_precision_score, "b") - mean(average_precision_score, "a")
    assert compared["evidence"]["change"]["value"] == pytest.approx(gain)
    assert compared["original"]["differences"]["roc_auc"]["old"] == pytest.approx(mean(roc_auc_score, "a"))
    assert compared["slices"][0]["new_rate"] == pytest.approx(mean(error_rate, "b", slice(100)))
    assert "b is better than a" in hateviz("compare", "--old", "a", "--new", "b", *where).out
    assert "share a model" in hateviz("compare", "--old", "a", "--new", "a-seed1", *where).err

    (women,) = hateviz("groups", "--model", "a", *where, "--json").json
    assert women["subgroup_auc"] == pytest.approx(mean(roc_auc_score, "a", slice(100)))
    assert women["error_rate"] == pytest.approx(mean(error_rate, "a", slice(100)))
    singles = [hateviz("groups", "--model", f"a-seed{n}", *where, "--json").json[0] for n in range(3)]
    assert women["intervals"]["error_rate"][0] < np.mean([s["intervals"]["error_rate"][0] for s in singles])
