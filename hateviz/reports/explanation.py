"""What stands beside a score: its evidence as a sum, captions, the gates and a histogram."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from markupsafe import Markup

from hateviz.core.lazy import scipy
from hateviz.ml.explain.explanation import Explanation
from hateviz.reports import markup
from hateviz.reports.html import render
from hateviz.reports.markup import Shown, shaded_words, veiled
from hateviz.reports.plotting import HATE, NEUTRAL, NOT_HATE, faint

_WORDS_NAMED = 4
_LONGEST_WORD = 24
_SUREST = 1e-4
_BINS = 25


@dataclass(frozen=True, slots=True)
class EvidenceStep:
    """`push` is in logits, and `score` is where the score stands after it. The first step is the base."""

    title: str
    push: float
    score: float


def steps(found: Explanation, shown: Shown = str, text: str = "") -> list[EvidenceStep]:
    """The strongest words, the other words and the photo. Empty for a model that has no evidence.

    `shown` masks the titles. It needs the post's `text`, since a masked phrase spans several words.
    """
    if found.evidence is None:
        return []
    masked = {False: shown(text), True: shown(found.lettering)}
    words = sorted((word for word in found.words if word.evidence), key=lambda word: -abs(word.evidence or 0))
    named = words if len(words) <= _WORDS_NAMED + 1 else words[:_WORDS_NAMED]
    pushes = [("Start", found.evidence.base)]
    for word in named:
        written = masked[word.lettering][word.start : word.end] or shown(word.text)
        cut = f"{written[:_LONGEST_WORD]}…" if len(written) > _LONGEST_WORD else written
        pushes.append((f"“{cut}”" + (" in the photo" if word.lettering else ""), word.evidence or 0))
    if others := words[len(named) :]:
        pushes.append((f"{len(others):,} other words", sum(word.evidence or 0 for word in others)))
    if found.evidence.photo:
        pushes.append(("The picture" if found.lettering else "The photo", found.evidence.photo))
    totals = accumulate(push for _, push in pushes)
    return [
        EvidenceStep(title, push, float(scipy.special.expit(total)))
        for (title, push), total in zip(pushes, totals, strict=True)
    ]


def marked_text(text: str, found: Explanation, shown: Shown = str) -> str:
    """The post's words shaded by their evidence, and any lettering apart from them."""
    return shaded_words(text, found.words, "evidence", shown, found.lettering)


def waterfall(found: Explanation, threshold: float, shown: Shown = str, text: str = "") -> str:
    """Bars are drawn in logits, so a bar's length does not depend on its place in the order."""
    if not (clear := steps(found, text=text)):
        return ""
    ends = list(accumulate(step.push for step in clear))
    line = float(scipy.special.logit(min(max(threshold, _SUREST), 1 - _SUREST)))
    low, high = min(*ends, line), max(*ends, line)
    # Room for the words on both sides of the threshold.
    room = max(high - low, 2) / 2.5
    low, high = min(low, line - room) - room / 8, max(high, line + room) + room / 8

    pairs = zip(clear[1:], steps(found, shown, text)[1:], strict=True)
    return render(
        "waterfall.html",
        line=(line - low) / (high - low),
        places=[(end - low) / (high - low) for end in ends],
        base=clear[0].score,
        pushes=[(veiled(step.title, masked.title), step.score) for step, masked in pairs],
        score=found.score,
        flagged=found.score >= threshold,
    )


def attention_caption(found: Explanation) -> str:
    """What the shading means, or why there is none."""
    if not found.words:
        return "The post has no words, so there is no attention."
    if all(word.attention is None for word in found.words):
        return "The model gave no attention for this post."
    decisive = [word for word in found.words if word.read and word.decisive]
    if not any(word.attention for word in decisive):
        return "No word had attention, or any part in the score."
    if not found.evidence:
        lines = ["Where the model looked: not why, nor which way a word pushed."]
    elif any(character.isalnum() for word in decisive for character in word.text):
        lines = ["How much each word counts. The shares add up to 1."]
    elif any(word.evidence for word in decisive):
        lines = ["There is only punctuation to attend to, and this model takes evidence from it."]
    else:
        lines = ["There is only punctuation to attend to, and it adds nothing to the score."]
    if any(word.attention == 0 for word in decisive):
        path = "" if found.evidence else ", though it can still reach the score by another path"
        lines.append(f"A dotted word got exactly 0{path}.")
    if any(word.read and not word.decisive for word in found.words):
        lines.append("Words in italics are in a passage that did not give the score.")
    return " ".join(lines)


def evidence_caption(found: Explanation) -> str:
    """For a model whose score is a sum."""
    if found.unread:
        return "A post that is not read in full is flagged, whatever its evidence adds up to."
    if any(word.evidence for word in found.words):
        caption = "Red pushes the score towards hate, and blue away."
        # The photo's own bar can be short while it changes all that the words say.
        if (alone := found.parts.get("text only")) is not None:
            caption += f" Without the photo, these words score {alone:.2f}."
        return caption
    if found.evidence and found.evidence.photo:
        return "No word gave evidence, so the photo alone moved the score."
    return "Nothing gave evidence, so the score stays where every post starts."


def gate_title(name: str) -> str:
    return f"{name.replace('_', ' ').capitalize()} gate"


def gate_bars(
    gates: Mapping[str, float], meanings: Mapping[str, str], usual: Mapping[str, tuple[float, float]]
) -> Markup:
    """Each gate as a tick on a bar from 0 to 1, over the band of its `usual` range."""
    shown = [
        {
            "title": gate_title(name),
            "value": value,
            "meaning": meanings.get(name, ""),
            "track": markup.track(*usual.get(name, (value, value)), faint(NEUTRAL, 0.7), value),
        }
        for name, value in gates.items()
    ]
    return render("gates.html", gates=shown)


def placing(score: float, threshold: float, posts: Mapping[float, int]) -> Markup:
    """A small histogram of how many `posts` have each score, with a mark at this one."""
    counts = np.histogram(list(posts), _BINS, (0, 1), weights=list(posts.values()))[0].tolist()
    colour = HATE if score >= threshold else NOT_HATE
    return render(
        "placing.html", counts=counts, tallest=max(counts), score=score, threshold=threshold, colour=colour
    )
