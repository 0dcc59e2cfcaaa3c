"""Whether a new model is better than an old one, and on which posts."""

import streamlit as st

from hateviz.analysis.charts import comparison
from hateviz.analysis.comparison import compare_models
from hateviz.analysis.evaluation import model_or_group
from hateviz.analysis.sampling import PAGE_POSTS
from hateviz.audit import charts
from hateviz.audit.versions import learning_curve, old_and_new
from hateviz.database.models import StoredModel
from hateviz.models.catalogue import active_model, list_models, seed_groups
from hateviz.reports.figures import Pick
from hateviz.web.context import workspace
from hateviz.web.views.model_views import with_its_seeds
from hateviz.web.widgets import cases, figures, jobs, messages, place, post_list, promotion, url
from hateviz.web.widgets.downloads import report_button

place.title("compare")
source, model = place.source(), place.model()
others = [other for other in list_models(workspace()) if other != model]
if not others:
    messages.info("There is only one model so far. Retrain, and this page opens by itself.")
    place.link("models", "Retrain", icon="model_training")
    st.stop()
if "old" not in st.query_params:
    before, after = old_and_new(workspace(), source, model)
    url.put(old=before.name, model=after.name)
    st.rerun()

opening, actions = st.container(), st.container(horizontal=True, vertical_alignment="center")
first, second, third = st.columns([2, 2, 1], vertical_alignment="bottom")
with third:
    new = with_its_seeds(model)
with first:
    groups = [name for name, runs in seed_groups(workspace()).items() if len(runs) > 1 and model not in runs]
    names = dict.fromkeys([*(other.name for other in others if other not in new.runs), *groups])
    if not names:
        messages.info(f"Every model is a seed of {new.name}. Train another to compare them with.")
        st.stop()
    old = model_or_group(workspace(), url.select("Old model", "old", list(names)))
with second:
    split = place.split_picker(source)
messages.note(f"Old is {old.name}. New is {new.name}, as chosen in the sidebar.")
for each in (*old.runs, *new.runs):
    jobs.offer_scoring(source, each)

result = compare_models(source, old, new, split, PAGE_POSTS)
with opening:
    promotion.verdict(result.judgement)
with actions:
    promotion.audit_button(result.judgement)
    if isinstance(old, StoredModel) and new == model:
        report_button(source.dataset.name, model.name, split, old.name)
        promotion.promotion_buttons(model, result.judgement if old == active_model(workspace()) else None)
if (evidence := comparison.evidence(result)).table:
    figures.draw(source, evidence)
else:
    messages.notes(evidence.notes)

checks = st.container()
if sides := result.sides:
    st.subheader("Unlabelled posts that change sides", anchor=False)
    messages.note(sides.summary)
    if any(move.posts for move in sides.moves):
        for move, column in zip(sides.moves, st.columns(2), strict=True):
            with column:
                if st.button(f"{move.title}: **{move.posts:,}**", key=move.key, disabled=not move.posts):
                    figures.open_posts(source, Pick(f"{move.title} by {new.name}", move.which))
                rows = [(each, "") for each in move.examples]
                post_list.draw_rows(rows, move.key, model.threshold, move.which)

for panel in result.panels:
    figures.draw(source, comparison.differences(panel))
    with st.container(horizontal=True):
        for title, pick in comparison.changed_posts(result, panel).items():
            count = len(pick.post_ids or ())
            if st.button(f"{title}: **{count:,}**", key=f"{panel.key}_{title}", disabled=not count):
                figures.open_posts(source, pick)
messages.notes(result.notes)

if result.slices:
    for figure in comparison.by_slice(result):
        figures.draw(source, figure)
elif result.panels:
    messages.note("Find or save slices on the Slices page, and the change on each appears here.")
if len((curve := learning_curve(workspace(), source, result.held_out)).points) > 1:
    figures.draw_all(None, charts.learning_figures(curve), "learning")
figures.opened_posts(source, model)
# Last, since a model that has not met the cases yet must be loaded.
if isinstance(old, StoredModel) and sides:
    with checks:
        cases.case_changes(old, model)
