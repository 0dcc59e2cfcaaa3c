"""What the score does when part of a post is taken away. Importing it needs no torch."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from hateviz.core.posts import Post
from hateviz.core.progress import Progress, silent
from hateviz.ml import lazy
from hateviz.ml.encoders.text.words import Word
from hateviz.ml.explain.explanation import WordReport


def without_words(post: Post, words: Iterable[Word | WordReport]) -> Post:
    text = post.text
    for word in sorted(words, key=lambda word: -word.start):
        before, after = text[: word.start].rstrip(), text[word.end :].lstrip()
        text = f"{before} {after}".strip() if before and after else before + after
    return replace(post, text=text)


def deletion_effects(
    model: lazy.model.Model,
    post: Post,
    words: Sequence[WordReport],
    score: float,
    progress: Progress = silent,
) -> list[float]:
    """How far the score falls without each word. The text is encoded anew, so its context changes too."""
    variants = [without_words(post, [word]) for word in words]
    return [score - variant.score for variant in model.score(variants, progress, cache=False)]


def part_scores(model: lazy.model.Model, post: Post, score: float, *, cache: bool = True) -> dict[str, float]:
    """Empty unless the post has both a text and a photo that the model reads."""
    if not (post.text.strip() and post.photo and model.manifest.uses_photo):
        return {}
    text, photo = model.score([replace(post, photo=None), replace(post, text="")], cache=cache)
    return {"text only": text.score, "photo only": photo.score, "both": score}
