"""Explain a user's Python model: by the attention and gates that it reports, and by its scores alone."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from hateviz.core.lazy import Image
from hateviz.core.posts import Post
from hateviz.core.progress import Progress, silent
from hateviz.ml import lazy
from hateviz.ml.encoders.text.words import Word, split_words
from hateviz.ml.explain.explanation import Explanation, WordReport
from hateviz.ml.explain.removal import without_words
from hateviz.ml.predictors.python import PythonModel, logit_of


def explain_python(
    model: PythonModel, post: Post, progress: Progress = silent, *, in_depth: bool = False
) -> Explanation:
    """`in_depth` adds the deletion of each word."""
    (answer,) = model.answers([post.text], [post.photo.path if post.photo else None], progress)
    found = Explanation(
        score=answer.prediction().sure().score,
        details={},
        words=_words(post.text, answer.attention),
        gates={name: fmean(units) for name, units in answer.gates.items()},
        gate_ranges={name: (min(units), max(units)) for name, units in answer.gates.items()},
        trained_on=False,
        out_of_fold=None,
        device="the device that its code chose",
        notes=[*answer.notes, model.profile.lacks("attention", "gates", "gradients")],
    )
    if post.text.strip() and post.photo:
        text, photo = model.predict([replace(post, photo=None), replace(post, text="")], progress)
        if text.score and photo.score:
            found.parts = {
                "text only": text.score.score,
                "photo only": photo.score.score,
                "both": found.score,
            }
    if in_depth:
        variants = model.predict([without_words(post, [word]) for word in found.words], progress)
        for word, variant in zip(found.words, variants, strict=True):
            word.deletion = found.score - variant.score.score if variant.score else None
        if errors := [variant.error for variant in variants if variant.error]:
            found.notes.append(f"Words without which the model gave no score: {len(errors):,}. {errors[0]}")
    return found


def python_photo_map(model: PythonModel, post: Post, progress: Progress = silent) -> list[list[float]]:
    """As `photo_map.occlusion`."""

    def logits(photos: Sequence[Image.Image]) -> list[float]:
        answers = model.answers([post.text] * len(photos), photos, progress)
        return [logit_of(answer.prediction().sure().score) for answer in answers]

    return lazy.photo_map.occlusion(post, logits, progress)


def _words(text: str, attention: Mapping[Word, float]) -> list[WordReport]:
    """The model's own words, and hateviz's for the parts of the text that those leave out."""
    own = list(attention)
    ends = [word.end for word in own]
    others = [
        word
        for word in split_words(text)
        if (after := bisect_right(ends, word.start)) == len(own) or word.end <= own[after].start
    ]
    return [
        WordReport(word.text, word.start, word.end, True, attention.get(word))
        for word in sorted([*own, *others], key=lambda word: word.start)
    ]
