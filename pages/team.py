"""Reviewers, checks, agreement, throughput, guidelines and the team's settings."""

import streamlit as st

from hateviz.core.roles import Role
from hateviz.web.views import accounts, scheme_editor, team_views
from hateviz.web.widgets import figures, place, url, visitor

VIEWS = {
    "work": "Reviewers",
    "guidelines": "Guidelines",
    "scheme": "Label scheme",
    "withdraw": "Withdraw decisions",
    "words": "Masked words",
}

st.title("Team", anchor=False)
view = url.tabs("view", VIEWS | ({"accounts": "Accounts"} if visitor.person().may(Role.ADMIN) else {}))
if view == "work":
    team_views.work(source := place.source())
    figures.opened_posts(source, place.model())
elif view == "guidelines":
    team_views.guidelines(place.source())
elif view == "scheme":
    scheme_editor.editor(place.source())
elif view == "withdraw":
    team_views.withdrawal(place.source())
elif view == "words":
    team_views.masked_words()
else:
    accounts.manage()
