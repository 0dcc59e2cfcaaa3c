"""Small pieces of HTML for pages and reports. Every value is escaped here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from markupsafe import Markup

from hateviz.core.filters import EVERYTHING, OUTCOME_NAMES, STATUSES, PostFilter
from hateviz.core.posts import LABEL_NAMES
from hateviz.database.posts.reading import StoredPost
from hateviz.ml.explain.explanation import WordReport
from hateviz.reports.html import inline, render
from hateviz.reports.plotting import ATTENTION, HATE, NOT_HATE, faint

STYLE = Markup(Path(__file__).with_suffix(".css").read_text(encoding="utf-8"))
OUT_OF_FOLD = (
    "A model remembers the posts that it trained on, so its own score flatters it there. "
    "The out-of-fold score comes from a copy of the model that never saw the post. "
    "Errors, charts, filters and order go by that one."
)
Measure = Literal["evidence", "attention", "attribution", "deletion"]
# Masks a text, and keeps its length.
Shown = Callable[[str], str]
_ROW_CHARACTERS = 400


@dataclass(frozen=True, slots=True)
class Listing:
    """The filter that chose a list's posts, so that each row is judged as the list was."""

    which: PostFilter = EVERYTHING
    other_threshold: float | None = None
    shown: Shown = str


_PLAIN = Listing()


def veiled(clear: str, masked: str) -> Markup:
    """The masked text. In the app, V shows the clear one."""
    if masked == clear:
        return Markup.escape(masked)
    return inline('<span data-clear="{{ clear }}">{{ masked }}</span>', clear=clear, masked=masked)


def tag(text: str, style: str = "") -> Markup:
    """A short text as a pill."""
    return inline('<span class="ui-tag {{ style }}">{{ text }}</span>', text=text, style=style)


def tags(stored: StoredPost, threshold: float | None = None, listing: Listing = _PLAIN) -> Markup:
    """The pills under a post in a list: its label, scores, tags, split and id."""
    post, which, shown = stored.post, listing.which, listing.shown
    label, other = (
        (stored.original_label, post.label)
        if which.by_original_label
        else (post.label, stored.original_label)
    )
    found = []
    if other not in (None, label):
        found.append(f"{'now' if which.by_original_label else 'was'} {LABEL_NAMES[other]}")
    if stored.other_score is not None:
        found.append(_judged(f"{which.other_model}", stored.other_score, listing.other_threshold, label))
    if stored.score is not None:
        title = f"{which.model}" if which.other_model else "score"
        if stored.own_score is not None:
            found.append(f"{title} {stored.own_score:.2f}")
            title = "out-of-fold"
        found.append(_judged(title, stored.score, threshold, label))
    plain = [name for name, value in post.details.items() if value and post.label]
    plain += [name for name in STATUSES if getattr(stored, name)]
    plain += (["reviewed"] if stored.reviews else []) + (["⚠ note"] if stored.notes else [])
    return render(
        "tags.html",
        label=label,
        label_name=LABEL_NAMES[label],
        facts=[*found, *map(shown, plain)],
        names=stored.tags,
        own=map(shown, stored.tags),
        post=post,
    )


def _judged(title: str, score: float, threshold: float | None, label: int | None) -> str:
    wrong = threshold is not None and label is not None and (score >= threshold) != label
    return f"{title} {score:.2f}" + (f" · {OUTCOME_NAMES['fn' if label else 'fp']}" if wrong else "")


def post_row(
    stored: StoredPost,
    text: str,
    photo_url: str | None,
    threshold: float | None,
    extra: str = "",
    listing: Listing = _PLAIN,
) -> Markup:
    """`text` is the post's, masked or not."""
    return render(
        "post_row.html",
        id=stored.post.id,
        photo_url=photo_url,
        words=veiled(stored.post.text[:_ROW_CHARACTERS], text[:_ROW_CHARACTERS]),
        extra=extra,
        tags=tags(stored, threshold, listing),
    )


def shaded_words(
    text: str, words: Sequence[WordReport], measure: Measure, shown: Shown = str, lettering: str = ""
) -> Markup:
    """The text as it was written, so that spacing, emoji and right-to-left runs stay in place.

    A photo's `lettering` stands apart, on the same scale.
    """
    largest = max((abs(getattr(word, measure) or 0) for word in words), default=0) or 1

    def block(clear: str, in_photo: bool) -> tuple[list[tuple[Markup, Markup, dict[str, str]]], str]:
        masked, parts, end = shown(clear), [], 0
        for word in (word for word in words if word.lettering == in_photo):
            gap, written = (
                veiled(clear[at], masked[at]) for at in (slice(end, word.start), slice(word.start, word.end))
            )
            parts.append((gap, written, _look(word, measure, largest)))
            end = word.end
        return parts, veiled(clear[end:], masked[end:]) if clear[end:].strip() else ""

    apart = lettering and block(lettering, True)
    return render("words.html", measure=measure, text=block(text, False), lettering=apart)


def _look(word: WordReport, measure: Measure, largest: float) -> dict[str, str]:
    value = getattr(word, measure)
    if not word.read:
        return {"class": "ui-unread", "title": "Not read"}
    if not word.decisive:
        return {"class": "ui-aside", "title": "In a passage that did not give the score"}
    if value is None or (value == 0 and measure == "evidence"):
        return {"title": "No part in the score"}
    if measure == "attention":
        if not value:
            return {"class": "ui-zero", "title": "Exactly 0"}
        shade = faint(ATTENTION, 0.08 + 0.67 * value / largest)
        return {"style": f"background:{shade}", "title": f"{value:.3f}"}
    strength = abs(value) / largest
    colour, line = (HATE, "ui-up") if value > 0 else (NOT_HATE, "ui-down")
    look = {"style": f"background:{faint(colour, 0.55 * strength)}", "title": f"{value:+.3f}"}
    return {"class": line, **look} if strength > 0.25 else look


def track(start: float, end: float, colour: str, mark: float | None) -> Markup:
    """A bar from 0 to 1, filled from `start` to `end`, with a tick at `mark`."""
    # The gate of a user's model may go beyond either end.
    start, end, mark = _on_track(start), _on_track(end), mark and _on_track(mark)
    return inline(
        '<div class="ui-track"><i style="{{ fill }}"></i>'
        '{% if mark is not none %}<b style="left:{{ mark | number(".1%") }}"></b>{% endif %}</div>',
        fill=f"left:{start:.1%};width:{end - start:.1%};background:{colour}",
        mark=mark,
    )


def _on_track(value: float) -> float:
    return min(max(value, 0.0), 1.0)


def heat_map(photo_url: str, cells: Sequence[Sequence[float]]) -> Markup:
    """A photo under a grid of squares, each coloured by its cell."""
    values = [cell for row in cells for cell in row]
    largest = max(map(abs, values)) or 1
    squares = [(each, faint(HATE if each > 0 else NOT_HATE, 0.65 * abs(each) / largest)) for each in values]
    return render("heat_map.html", photo_url=photo_url, across=len(cells[0]), squares=squares)
