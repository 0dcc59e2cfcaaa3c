"""Every model of a workspace, with its figures on one data set."""

from dataclasses import dataclass

from hateviz.analysis.sampling import CHART_POSTS
from hateviz.audit.held_out import HeldOutScores, held_out_scores, held_out_set
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts
from hateviz.database.workspace import OpenWorkspace
from hateviz.models import catalogue as models
from hateviz.models.origins import DAMAGED, origin_of
from hateviz.models.scoring import standing


@dataclass(frozen=True, slots=True)
class ModelRow:
    """`scored` counts posts of the whole data set. `evidence` has those that can judge the model."""

    model: StoredModel
    active: bool
    origin: str
    scored: int
    evidence: HeldOutScores | None


def leaderboard(workspace: OpenWorkspace, source: Posts | None) -> tuple[list[ModelRow], list[str]]:
    """Newest first, and notes on what the figures rest on.

    All are judged on the audit sample, or all on test where that says more, less what each trained on.
    """
    active, every = models.active_model(workspace), models.list_models(workspace)
    origins, scored = {each: origin_of(workspace, each) for each in every}, dict.fromkeys(every, 0)
    evidence: dict[StoredModel, HeldOutScores] = {}
    notes = []
    if source:
        whole = (each for each in every if origins[each] != DAMAGED)
        scored |= {each: standing(workspace, each.name, source.dataset.name).scored for each in whole}
        audit, test = held_out_set(source, most_test_posts=CHART_POSTS)
        samples = [
            {each: held_out_scores(source, fair, [each]) for each in every if scored[each]}
            for fair in (audit, test)
        ]
        best = max(samples, key=lambda found: sum(each.sample.information for each in found.values()))
        evidence = {model: found for model, found in best.items() if found.sample.information}
        if test.sampled and best is samples[1]:
            notes.append("The test posts are a fixed random sample of that split.")
    rows = [ModelRow(each, each == active, origins[each], scored[each], evidence.get(each)) for each in every]
    notes += [
        f"{model.name} is judged without the posts that it trained on or has not scored."
        for model, found in evidence.items()
        if found.posts < max(each.posts for each in evidence.values())
    ]
    return rows, notes
