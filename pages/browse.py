"""Search and filter posts, and open one."""

from typing import cast

import streamlit as st

from hateviz.core.roles import Role
from hateviz.database.posts.reading import Order
from hateviz.datasets.store.lists import save_filter
from hateviz.web.views.post_page import post_page
from hateviz.web.views.team_views import check_buttons
from hateviz.web.widgets import filter_bar, jobs, messages, place, url, visitor
from hateviz.web.widgets.label_together import label_together
from hateviz.web.widgets.post_list import post_list

ORDERS = {
    "position": "As imported",
    "highest": "Highest score",
    "lowest": "Lowest score",
    "uncertain": "Most uncertain",
}

st.title("Browse", anchor=False)
source, model = place.source(), place.model()
back = {name: st.query_params.get(name, "") for name in ("filter", "order", "page")}
if "post" in st.query_params:
    place.link("browse", "Back to the list", icon="arrow_back", **back)
    post_page(source, model, st.query_params["post"])
    st.stop()

jobs.offer_scoring(source, model)
filter_bar.filter_bar(source)
more = st.container()
with st.container(horizontal=True, vertical_alignment="bottom"):
    with st.container(width=220):
        order = url.select("Order", "order", ORDERS, pinned=False)
    if filter_bar.more_wanted():
        with more:
            filter_bar.more_filters(source)
    which = filter_bar.chosen(model)
    if visitor.person().may(Role.LEAD):
        with st.popover("Save as a slice"), st.form("slice", border=False):
            name = st.text_input("Slice's name")
            if st.form_submit_button("Save"):
                with messages.attempt():
                    save_filter(source, name.strip(), which)
                    messages.done("Saved. The Slices page now measures it.")
        # An order by score lists only the posts that have one.
        listed = which if order == "position" else which.but(min_score=which.min_score or 0)
        label_together(source, listed, visitor.person())
        check_buttons(source, which)
title = f"Browse: {which.search}" if which.search else "Chosen in Browse"
post_list(
    source, which, model, title, None if order == "position" else cast(Order, order), in_dialog=False, **back
)
