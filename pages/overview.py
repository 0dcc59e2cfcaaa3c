"""What needs a look, the one thing to do next, the trends, and where the data set stands in the loop."""

import streamlit as st

from hateviz.audit import charts
from hateviz.audit.overview import FIRST_STEP
from hateviz.web.views import overview, trends
from hateviz.web.widgets import counting, figures, place

st.title("Overview", anchor=False)
overview.offer_newer_starter()
if place.dataset_name() is None:
    overview.next_step(None, FIRST_STEP)
    st.stop()
source = place.source()
found, lately = overview.standing(source), trends.chosen_trends(source)
counting.say_if_counting()
trends.attention(source, lately)
if found:
    overview.next_step(source, found.step, found.trial)
    overview.offer_unread(source, found.active)
    overview.counts(found)
if lately:
    trends.over_time(source, lately)
    figures.opened_posts(source, lately.model)
if found:
    overview.prevalence(found.prevalence)
    overview.verdicts(found)
    if len(found.curve.points) > 1:
        figures.draw_all(None, charts.learning_figures(found.curve), "learning")
