"""The panels under a score. One that the model cannot fill is left out, with a line that says why."""

from dataclasses import replace
from functools import partial

import streamlit as st

from hateviz.analysis.charts.photo_grid import TITLE, embedded, grid_figures, grid_html
from hateviz.analysis.photo_grid import photo_grid
from hateviz.analysis.what_if import changed_part, identity_swaps, lettering_as_text
from hateviz.core.posts import Photo, Post
from hateviz.database.models import StoredModel
from hateviz.datasets import demo
from hateviz.datasets.editing import unmasked
from hateviz.datasets.staging import stage_photo
from hateviz.ml.explain.explanation import Explanation
from hateviz.ml.predictors.contract import Profile
from hateviz.models import explaining
from hateviz.models.catalogue import profile_of
from hateviz.models.explaining import check_post, score_posts
from hateviz.reports import markup
from hateviz.web.context import workspace
from hateviz.web.widgets import figures, messages, place, post_list, url, visitor
from hateviz.web.widgets.explanation.asking import asked, explained
from hateviz.web.widgets.explanation.verdict import score_line

_TITLES: dict[markup.Measure, str] = {
    "evidence": "Evidence",
    "attention": "Attention",
    "attribution": "Integrated gradients",
    "deletion": "Deleting each word",
}
_MEANINGS: dict[markup.Measure, str] = {
    "evidence": "The word's own part of the score. Red and solid pushes towards hate, blue and dashed away.",
    "attribution": "Red and solid pushes towards hate, blue and dashed away from it.",
    "deletion": "Red and solid: without this word the score falls. Blue and dashed: it rises.",
}
_MOST_ADDED = 8


def panels(model: StoredModel, post: Post, found: Explanation) -> None:
    profile, dataset = profile_of(workspace(), model), place.dataset_name()
    can = profile.can
    offered = {
        "grid": (TITLE, can.scores_new_posts and (can.reads_photos or can.attention)),
        "depth": ("Check the words", found.words and (can.deletion or can.gradients)),
        "photo": ("Photo heat map", post.photo and can.reads_photos and can.heat_map),
        "if": ("What if", can.scores_new_posts),
        "near": ("Precedents", dataset and can.features),
    }
    titles = {name: title for name, (title, possible) in offered.items() if possible}
    # The others cost time or money. So does the grid, unless the model runs here.
    opens = "grid" in titles and "photo" in titles
    view = url.tabs("why", titles, closed=not opens) if titles else ""
    messages.notes([profile.lacks("scores_new_posts", "deletion", "features", "heat_map")])
    with messages.attempt():
        if view == "grid":
            across_photos(model, profile, post, found)
        elif view == "depth":
            side_by_side(model, post, found)
        elif view == "photo":
            _heat_map(model, post)
        elif view == "if":
            _what_if(model, post, found)
        elif view == "near" and dataset:
            _precedents(model, post, dataset)


def side_by_side(model: StoredModel, post: Post, quick: Explanation) -> None:
    """Integrated gradients and deletion, beside the evidence."""
    found = explained(model, post, in_depth=True)
    measures = [each for each in _TITLES if any(getattr(word, each) is not None for word in found.words)]
    drawn = [each for each in measures if each != "attention"]
    for column, measure in zip(st.columns(max(len(drawn), 1), gap="large"), drawn, strict=False):
        with column:
            _words(post, found, measure)
            if measure == "attribution" and (check := found.completeness):
                messages.note(f"Completeness error {check.error:.1%}, in {check.steps} steps.")
    messages.notes(visitor.shown(note) for note in found.notes if note not in quick.notes)
    with st.expander("As numbers"):
        read = [word for word in found.words if word.read]
        texts = {False: visitor.shown(post.text), True: visitor.shown(found.lettering)}
        written = [
            texts[w.lettering][w.start : w.end] + (" (in the photo)" if w.lettering else "") for w in read
        ]
        numbers = {_TITLES[measure]: [getattr(word, measure) for word in read] for measure in measures}
        st.dataframe({"Word": written, **numbers}, hide_index=True)


def across_photos(model: StoredModel, profile: Profile, post: Post, found: Explanation) -> None:
    """The grid, the ways to add photos to it, and its downloads."""
    table = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        others = [*_drawn(post), *_uploaded()]
        downloads = st.container()
    with table:
        grid = photo_grid(partial(explained, model), model.threshold, post, others)
        st.html(grid_html(grid, partial(visitor.photo_url, small=True), visitor.shown))
        lines = ["Under each word is its share of the attention."] if grid.columns() else []
        if (alone := found.parts.get("photo only")) is not None:
            lines.append(f"With no text, this photo scores {alone:.3f}.")
        messages.notes([*lines, profile.lacks("reads_photos", "attention")])
    with downloads, st.container(horizontal=True, horizontal_alignment="right"):
        for at, figure in enumerate(grid_figures(grid, _as_shown, visitor.shown)):
            figures.downloads(figure, f"photo_grid_{at}", width="content")


def _what_if(model: StoredModel, post: Post, found: Explanation) -> None:
    left, right = st.columns(2, gap="large")
    masked, hint = visitor.shown(post.text), "Press Ctrl+Enter to apply. A masked word is scored as written."
    key = f"if_text_{post.content_key}_{masked == post.text}"
    typed = left.text_area("Other text", masked, key=key, help=hint)
    changed = replace(post, text=unmasked(typed, masked, post.text))
    check_post(changed)
    with left:
        st.html(score_line("As it is", found.score, model))
        if changed != post:
            (other,) = asked(score_posts, model, [changed])
            st.html(score_line("With your text", other.score, model, found.score))
    with right:
        named = [_swaps(model, changed, "With another group named")]
        if found.lettering:
            alone = lettering_as_text(post, found.lettering)
            named.append(_swaps(model, alone, "With another group in the photo's lettering"))
            if named[-1]:
                messages.note("The lettering is scored over the same picture, apart from the post's text.")
        if not any(named):
            messages.note("The post names no group that hateviz knows. Edit the text to try your own swap.")


def _swaps(model: StoredModel, post: Post, title: str) -> bool:
    """False if the text names no group."""
    if not (swaps := identity_swaps(post)):
        return False
    score, *others = (each.score for each in asked(score_posts, model, [post, *swaps]))
    ranked = sorted(zip(others, swaps, strict=True), key=lambda pair: -pair[0])
    st.subheader(title, anchor=False)
    st.html("".join(score_line(changed_part(post.text, swap.text), at, model, score) for at, swap in ranked))
    return True


def _heat_map(model: StoredModel, post: Post) -> None:
    cells = asked(explaining.heat_map, model, post)
    if post.photo:
        clear = st.toggle("Show the photo clearly", key=f"clear_{post.content_key}")
        shown = f"/photos/{post.photo.digest}?grey=1" if clear else visitor.photo_url(post.photo)
        st.html(markup.heat_map(shown, cells))
    largest = max(abs(cell) for row in cells for cell in row)
    messages.note(
        "Hiding a red patch lowers the score, and hiding a blue one raises it. "
        f"The strongest moves the logit by {largest:.2f}."
    )


def _precedents(model: StoredModel, post: Post, dataset: str) -> None:
    with messages.working("Finding the nearest posts") as progress:
        near = explaining.precedents(workspace(), model.name, dataset, post, progress)
    kinds = {
        "text": [(stored, f"similarity {1 - distance:.2f}") for stored, distance in near.by_text],
        "photo": [(stored, f"{distance:.0f} hash bits differ") for stored, distance in near.by_photo],
    }
    # A stored post's page has its bar already.
    if not post.id and any(kinds.values()):
        post_list.tag_bar(workspace().posts(dataset), "near")
    for column, (kind, posts) in zip(st.columns(2, gap="large"), kinds.items(), strict=True):
        with column:
            st.subheader(f"By {kind}", anchor=False)
            post_list.draw_rows(posts, kind)
            messages.note(
                f"The nearest labelled training posts of {dataset}."
                if posts
                else f"{dataset} has nothing to compare with."
            )


def _words(post: Post, found: Explanation, measure: markup.Measure) -> None:
    st.subheader(_TITLES[measure], anchor=False)
    st.html(markup.shaded_words(post.text, found.words, measure, visitor.shown, found.lettering))
    messages.note(_MEANINGS[measure])


def _drawn(post: Post) -> list[tuple[str, Photo]]:
    """A demo picture comes with its opposite."""
    own = bool(post.photo and demo.is_drawn(workspace(), post.photo))
    titles = list(demo.PICTURES)
    chosen = st.pills(
        "Drawn pictures",
        titles,
        selection_mode="multi",
        default=titles[:2] if own else None,
        key=f"grid_drawn_{own}",
        label_visibility="collapsed",
    )
    photos = {title: demo.example(workspace(), demo.PICTURES[title]).photo for title in chosen}
    return [(title, photo) for title, photo in photos.items() if photo]


def _uploaded() -> list[tuple[str, Photo]]:
    """They stay while the text changes. A file that cannot be read leaves the others in the grid."""
    with st.popover("Add photos", icon=":material/add_photo_alternate:"):
        uploads = st.file_uploader(
            "Other photos", accept_multiple_files=True, key="grid_photos", max_upload_size=200
        )
    if len(uploads) > _MOST_ADDED:
        messages.note(f"The grid shows the first {_MOST_ADDED} of your photos.")
    photos = []
    for upload in uploads[:_MOST_ADDED]:
        with messages.attempt():
            photos.append((upload.name, stage_photo(workspace(), upload.name, upload.getvalue())))
    return photos


def _as_shown(photo: Photo) -> str:
    look, shielded = visitor.preferences(), not demo.is_drawn(workspace(), photo)
    return embedded(photo, blur=look.blur and shielded, grey=look.grey and shielded)
