"""Quick linear models that give each post a prediction made without its own label."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from hateviz.analysis.clusters import Vectors, reduce
from hateviz.analysis.terms import words_and_pairs
from hateviz.core.errors import BadInputError
from hateviz.core.lazy import scipy, sklearn
from hateviz.core.posts import Post, Split, side_keys
from hateviz.core.progress import Progress
from hateviz.core.tally import Flags, Floats, Ints

FOLDS = 10
_TOPIC_WIDTH = 64
# Of each label, for other splits to speak for one.
_FEWEST_OUTSIDE = 20
_SMALLEST_SPLIT = 50
# Given all the labels, the rows to learn from and the rows to predict, a probe returns log-odds.
_Probe = Callable[[Flags, Ints, Ints], Floats]


@dataclass(frozen=True, slots=True)
class Predictions:
    """The probes' mean log-odds of hate, and each post's place among the topics as a unit vector.

    `from_outside` has the rows of each split that the other splits can speak for, and their log-odds from
    probes that saw only those others.
    """

    log_odds: Floats
    from_outside: Sequence[tuple[Ints, Floats]]
    topics: Vectors


def predict_out_of_sample(
    posts: Sequence[Post], is_hate: Flags, embeddings: Sequence[Vectors], seed: int, progress: Progress
) -> Predictions:
    """`embeddings` holds one matrix for each encoder, with zeros where a post has nothing to encode."""
    texts = [post.text for post in posts]
    probes: list[_Probe] = []
    topics: list[Vectors] = []
    words = _tf_idf(
        texts,
        sklearn.feature_extraction.text.TfidfVectorizer(
            analyzer=words_and_pairs, min_df=2, sublinear_tf=True
        ),
    )
    letters = _tf_idf(
        texts,
        sklearn.feature_extraction.text.TfidfVectorizer(
            analyzer="char_wb", ngram_range=(3, 5), min_df=3, sublinear_tf=True
        ),
    )
    if words is not None:
        both = scipy.sparse.hstack([part for part in (words, letters) if part is not None], format="csr")
        probes += [partial(_predict, _liblinear(0.5), both), _naive_bayes_probe(words)]
        if min(words.shape) > _TOPIC_WIDTH:
            topics.append(
                _centred(
                    sklearn.decomposition.TruncatedSVD(_TOPIC_WIDTH, random_state=seed).fit_transform(words)
                )
            )
    for vectors in embeddings:
        if vectors.std(axis=0).any():
            probes.append(_kernel_probe(_centred(vectors), seed))
            topics.append(reduce(vectors, _TOPIC_WIDTH))
    if not probes:
        raise BadInputError("These posts have no words or photos in common, so no label can be checked.")

    # Copies stay in one fold, or a mistake that was made twice would vouch for itself.
    folds = sklearn.model_selection.StratifiedGroupKFold(
        min(FOLDS, distinct_in_rarer_class(posts)), shuffle=True, random_state=seed
    )
    log_odds = np.zeros(len(texts))
    for fold, (learn, predict) in enumerate(folds.split(is_hate, is_hate, side_keys(posts))):
        progress("Predicting each label from the others", fold, folds.n_splits)
        log_odds[predict] = np.mean([probe(is_hate, learn, predict) for probe in probes], axis=0)
    splits = np.array([post.split or Split.TRAIN for post in posts])
    from_outside = []
    for split in np.unique(splits):
        predict, learn = np.flatnonzero(splits == split), np.flatnonzero(splits != split)
        if (
            len(predict) >= _SMALLEST_SPLIT
            and np.bincount(is_hate[learn], minlength=2).min() >= _FEWEST_OUTSIDE
        ):
            from_outside.append(
                (predict, np.mean([probe(is_hate, learn, predict) for probe in probes], axis=0))
            )
    places = (
        sklearn.preprocessing.normalize(np.hstack(topics))
        if topics
        else np.zeros((len(texts), 0), np.float32)
    )
    return Predictions(log_odds, from_outside, places)


def distinct_in_rarer_class(posts: Sequence[Post]) -> int:
    sides = set(zip(side_keys(posts), (post.label for post in posts), strict=True))
    return min(sum(its == label for _, its in sides) for label in (0, 1))


def _tf_idf(texts: Sequence[str], vectorizer: Any) -> Any:
    with suppress(ValueError):  # no term occurs often enough
        return vectorizer.fit_transform(texts)
    return None


def _centred(vectors: Vectors) -> Vectors:
    present = np.abs(vectors).sum(axis=1) > 0
    return np.asarray(
        sklearn.preprocessing.normalize((vectors - vectors[present].mean(axis=0)) * present[:, None]),
        np.float32,
    )


def _predict(model: Any, features: Any, is_hate: Flags, learn: Ints, predict: Ints) -> Floats:
    return np.asarray(model.fit(features[learn], is_hate[learn]).decision_function(features[predict]))


def _liblinear(strength: float) -> Any:
    return sklearn.linear_model.LogisticRegression(
        C=strength, solver="liblinear", dual=True, tol=0.1, max_iter=1000, random_state=0
    )


def _naive_bayes_probe(words: Any) -> _Probe:
    """Words scaled by their naive Bayes log-count ratio (Wang and Manning, 2012)."""
    held = (words > 0).astype(np.float64)

    def probe(is_hate: Flags, learn: Ints, predict: Ints) -> Floats:
        sides = learn[is_hate[learn]], learn[~is_hate[learn]]
        in_hate, in_not_hate = (
            (np.asarray(held[rows].sum(axis=0)).ravel() + 2) / len(rows) for rows in sides
        )
        scaled = held @ scipy.sparse.diags(np.log(in_hate / in_not_hate))
        return _predict(_liblinear(0.1), scaled, is_hate, learn, predict)

    return probe


def _kernel_probe(vectors: Vectors, seed: int) -> _Probe:
    kernel = sklearn.kernel_approximation.Nystroem(
        gamma=0.5, n_components=min(1000, len(vectors)), random_state=seed
    )
    return partial(
        _predict,
        sklearn.linear_model.LogisticRegression(C=2, tol=1e-3, max_iter=1000),
        kernel.fit_transform(vectors),
    )
