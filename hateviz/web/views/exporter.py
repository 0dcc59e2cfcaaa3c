"""Choose what to export, and download it."""

from typing import Any

import streamlit as st

from hateviz.core.filters import EVERYTHING, PostFilter
from hateviz.database.models import StoredModel
from hateviz.database.posts.contents import meta_keys
from hateviz.database.posts.reading import Posts
from hateviz.datasets.staging import is_staged
from hateviz.datasets.store.lists import all_filters
from hateviz.exporting.exporter import WITHOUT_SCORES, export_job, state_of
from hateviz.formats.writers.registry import FOR_PUBLISHING, FORMATS
from hateviz.jobs.store import Job, JobState
from hateviz.web.context import workspace
from hateviz.web.widgets import filter_bar, jobs, messages, visitor
from hateviz.web.widgets.downloads import download_link


def exporter(source: Posts, model: StoredModel) -> None:
    """The form for an export, and its download."""
    name = source.dataset.name
    # Each scope has its filter, and its word in the file's name.
    scopes = {"The posts you chose": (filter_bar.current(), "chosen")} if "filter" in st.query_params else {}
    scopes |= {"All posts": (EVERYTHING, "all"), "Only changed labels": (PostFilter(changed=True), "changed")}
    scopes |= {f"Slice: {title}": (which, f"slice-{title}") for title, which in all_filters(source).items()}
    left, right = st.columns(2)
    which, scope = scopes[right.selectbox("Posts", list(scopes))]
    has_photos = which.has_photo is not False and bool(source.count(which.but(has_photo=True), most=1))
    formats = [key for key, kind in FORMATS.items() if has_photos or not kind.needs_photos]
    format_name = left.selectbox("Format", formats, format_func=lambda key: FORMATS[key].title)
    chosen, publishing = FORMATS[format_name], format_name == FOR_PUBLISHING
    with st.container(horizontal=True):
        hint = "For sets whose text may not be shared."
        ids_only = chosen.can_omit_text and st.checkbox("Ids and labels only", help=hint)
        hint = "Each reviewer gets the same stand-in in every export, and reasons are left out."
        pseudonyms = ids_only or publishing or st.checkbox("Pseudonyms for reviewers", help=hint)
        hint = "Whoever labels these posts sees them, and may lean towards them."
        predictions = format_name in WITHOUT_SCORES and st.checkbox("With the model's predictions", help=hint)
        offered = chosen.holds_photos and has_photos and not ids_only
        photos = chosen.needs_photos or (offered and st.checkbox("With photos", chosen.suffix is None))
        hint = "Counts, checksums, the label scheme and the label snapshot."
        packed = (
            photos or ids_only or not chosen.suffix or st.checkbox("With the manifest, as a zip", help=hint)
        )
    publication = {"publication": _publication(source, ids_only)} if publishing or ids_only else {}
    count = source.count(which)
    messages.note(
        f"{count:,} posts of {name}, each with its original label, its current label and its votes."
    )
    asked: dict[str, Any] = {
        "dataset": name,
        "format_name": format_name,
        "photos": photos,
        "ids_only": ids_only,
        "pseudonyms": pseudonyms,
        "predictions": predictions,
        **publication,
    }
    asked |= {"which": which.but(model=which.model or model.name).to_text(), "packed": packed, "scope": scope}
    # Only an export made with these very choices is offered.
    job = export_job.latest(workspace(), **asked)
    if st.button(
        "Export", type="primary", key="start_export", disabled=not count or bool(job and job.under_way)
    ):
        job = export_job.start(workspace(), f"Export {name}", visitor.person().name, **asked)
    if jobs.follow(job) and job:
        st.session_state["export_watched"] = job.id
    elif job and job.state is JobState.DONE and is_staged(workspace(), job.result["download"]):
        _offer(job, state_of(source))


def _publication(source: Posts, ids_only: bool) -> dict[str, Any]:
    left, right = st.columns(2)
    origin = left.text_input("Source", placeholder="Where the posts come from, and whom to credit")
    licence = right.text_input("Licence", placeholder="Such as cc-by-4.0")
    known = [] if ids_only else _meta_keys(source, workspace().uid, source.dataset.id, source.dataset.head)
    hint = "The others are left out, since they may identify authors."
    columns = st.multiselect("Metadata columns to publish", known, help=hint) if known else []
    messages.note(
        "The data set card gives these, with the counts, the label scheme, agreement and how many labels "
        "changed. Reviewers get pseudonyms."
    )
    return {"source": origin, "licence": licence, "columns": columns}


# It reads every post's metadata, and each click runs the page again.
@st.cache_data(max_entries=8, show_spinner=False)
def _meta_keys(_source: Posts, uid: str, dataset_id: int, head: int) -> list[str]:
    return meta_keys(_source)


def _offer(job: Job, state: str) -> None:
    """A team goes on labelling during an export, so whoever waited for it gets it all the same."""
    if st.session_state.pop("export_watched", None) == job.id:
        st.session_state["export_awaited"] = job.id, state
    is_current = job.result["state"] == state
    if not is_current and st.session_state.get("export_awaited") != (job.id, state):
        messages.note("The data set has changed since the last export. Export it again.")
        return
    messages.success(
        f"This export holds {job.result['posts']:,} posts and {job.result['photos']:,} "
        f"photos, as of {job.created_at:%Y-%m-%d %H:%M} UTC."
    )
    later = [] if is_current else ["The data set has changed since it began, and it may lack those changes."]
    messages.notes([*later, *job.result["warnings"]])
    download_link(job.result["download"], f"Download {job.result['name']}")
