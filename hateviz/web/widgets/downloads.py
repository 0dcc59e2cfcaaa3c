"""Links to staged files, which a route streams."""

from html import escape

import streamlit as st


def download_link(token: str, label: str) -> None:
    st.html(f'<a class="ui-button" href="/downloads/{escape(token)}" download>{escape(label)}</a>')
