"""Charts and tables that download for print, and in which a click opens the posts behind a mark or a row."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

# Plotly uses pandas if it finds it in sys.modules, even while another thread is still importing it.
import pandas  # noqa: F401
import streamlit as st

from hateviz.core.filters import PostFilter
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts
from hateviz.datasets.store.lists import save_selection
from hateviz.reports.figures import Chart, Figure, Numeric, Pick, ResultTable
from hateviz.reports.html import inline
from hateviz.reports.output import files, tables
from hateviz.web.widgets import messages, url, visitor
from hateviz.web.widgets.post_list import post_list

_LABELS = ("ticktext", "hovertext", "text")
_TABLE_ROWS_SHOWN = 14


def chart(source: Posts | None, shown: Chart, key: str, title: str = "") -> None:
    """`title` names the download."""
    _show(source, Figure(title or key, title, [shown]), key)


def table(
    source: Posts | None, shown: ResultTable, key: str, empty: str = "None found.", title: str = ""
) -> None:
    """`title` names the download, and is its caption."""
    _show(source, Figure(title or key, title or key.replace("_", " ").capitalize(), shown), key, empty)


def draw(
    source: Posts | None,
    shown: Figure,
    empty: str = "None found.",
    under: Callable[[int], None] | None = None,
    *,
    titled: bool = True,
) -> None:
    """With its title and notes. `under` draws what belongs below each panel."""
    with st.container(gap="xsmall"):
        if titled:
            st.html(inline('<h3 class="ui-figure-title">{{ title }}</h3>', title=visitor.shown(shown.title)))
        _show(source, shown, shown.name, empty, under)


def draw_all(source: Posts | None, shown: list[Figure], key: str) -> None:
    """As many in a row as fit."""
    for cell, each in zip(_grid(key, len(shown)), shown, strict=True):
        with cell:
            draw(source, each)


def _show(
    source: Posts | None,
    shown: Figure,
    key: str,
    empty: str = "",
    under: Callable[[int], None] | None = None,
) -> None:
    st.html(inline("<style>{{ style }}</style>", style=tables.STYLE))
    shown, key = _with_masks(shown), key + ("_table" if shown.table else "")
    if shown.table and not shown.table.rows:
        messages.note(empty)
        return
    with st.container(gap="xsmall"):
        if shown.table:
            _table(source, shown.table, key)
        has_rows = any("ticktext" in panel.figure["layout"]["yaxis"] for panel in shown.panels)
        for at, cell in enumerate(_grid(("wide" if has_rows else "") + key, len(shown.panels))):
            with cell:
                _chart(source, shown.panels[at], f"{key}_{at}")
                if under:
                    under(at)
        messages.notes(map(visitor.shown, shown.notes))
        downloads(shown, key)


def _grid(key: str, cells: int) -> list[Any]:
    grid = st.container(key=f"panels_{key}") if cells else st
    return [grid.container(gap="xsmall") for _ in range(cells)]


def _chart(source: Posts | None, shown: Chart, key: str) -> None:
    if shown.title:
        st.html(inline('<div class="ui-panel-title">{{ title }}</div>', title=shown.title))
    draw = partial(st.plotly_chart, shown.figure, key=_fresh(key), config={"displayModeBar": False})
    if source is None or shown.pick is None:
        draw()
        return
    event: Any = draw(on_select="rerun", selection_mode="points")
    for point in event.selection.points[:1]:
        open_posts(source, shown.pick(point["curve_number"], point["point_index"]))


def _table(source: Posts | None, shown: ResultTable, key: str) -> None:
    if source is None or not shown.picks:
        st.html(tables.as_html(shown))
        return
    # Columns go by number, since two models or metadata values can have the same title.
    titles = {str(at): title for at, title in enumerate(shown.columns)}
    event = st.dataframe(
        {at: [row[int(at)] for row in shown.rows] for at in titles},
        column_config=titles,
        height=35 * (min(len(shown.rows), _TABLE_ROWS_SHOWN) + 1) + 3,
        hide_index=True,
        key=_fresh(key),
        on_select="rerun",
        selection_mode="single-cell",
    )
    for row, _ in event.selection.cells[:1]:
        open_posts(source, shown.picks[row])


def downloads(shown: Figure, key: str, width: Literal["stretch", "content"] = "stretch") -> None:
    """A button for each kind of file that the figure gives."""
    if not (kinds := files.kinds_of(shown)):
        return
    with st.container(horizontal=True, horizontal_alignment="right", key=f"downloads_{key}", width=width):
        for kind, title in kinds.items():
            st.download_button(
                title,
                partial(files.as_file, shown, kind),
                files.file_name(shown, kind),
                key=f"download_{kind}_{key}",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )


def open_posts(source: Posts, pick: Pick | None) -> None:
    if pick is None:
        return
    which = pick.which
    if pick.post_ids is not None:
        which = which.but(selection=save_selection(source, pick.post_ids))
    url.put(posts=which.to_text(), about=pick.title)
    st.session_state["selections"] = st.session_state.get("selections", 0) + 1
    st.rerun()


def opened_posts(source: Posts, model: StoredModel) -> None:
    """Call once a page. The open list is part of the URL."""
    if "posts" in st.query_params:
        which = PostFilter.from_text(st.query_params["posts"])
        _dialog(source, model, which, st.query_params.get("about", "Posts")[:200])


@st.dialog("Posts", width="large", on_dismiss=lambda: url.put(posts=None, about=None))
def _dialog(source: Posts, model: StoredModel, which: PostFilter, title: str) -> None:
    with messages.attempt():
        st.text(visitor.shown(title))
        post_list(source, which, model, title, in_dialog=True, filter=which.to_text())


def _fresh(key: str) -> str:
    """A new key clears the selection, so that the same mark can be clicked again."""
    return f"{key}_{st.session_state.get('selections', 0)}"


def _with_masks(shown: Figure) -> Figure:
    """A download is what the screen showed, masks included."""
    if not visitor.preferences().mask:
        return shown
    if shown.table:
        rows = [_masked(row, True) for row in shown.table.rows]
        return replace(
            shown, content=replace(shown.table, columns=_masked(shown.table.columns, True), rows=rows)
        )
    return replace(shown, content=[replace(panel, figure=_masked(panel.figure)) for panel in shown.panels])


def _masked(value: Any, is_label: bool = False) -> Any:
    if isinstance(value, dict):
        return {name: _masked(inner, name in _LABELS) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(inner, is_label) for inner in value]
    is_text = isinstance(value, str) and not isinstance(value, Numeric)
    return visitor.shown(value) if is_label and is_text else value
