"""What the review desk's script is sent: its settings, and each post with what may be shown beside it."""

import hashlib
import json
from functools import partial
from typing import Any

from hateviz.core.answers import described
from hateviz.core.context import author_key, context_columns, context_of, usual_fields
from hateviz.core.posts import Post, Score
from hateviz.core.progress import silent
from hateviz.database.posts.reading import StoredPost
from hateviz.database.workspace import OpenWorkspace
from hateviz.models.catalogue import get_model
from hateviz.models.explaining import explain_post
from hateviz.reports import explanation
from hateviz.review import team
from hateviz.review.cards import Card
from hateviz.review.copies import differences
from hateviz.review.masking import masked
from hateviz.review.schemes import scheme_of
from hateviz.review.store.checks import check_labels
from hateviz.review.store.queues import Queue
from hateviz.review.store.team import guideline_versions
from hateviz.review.wellbeing import preferences_of, words_masked_for

_MOST_OF_ANOTHER_POST, _MOST_OF_A_PARENT = 2000, 140


class Desk:
    """One reviewer's desk as it is set now. `stamp` changes whenever what they are sent would."""

    def __init__(self, workspace: OpenWorkspace, queue: Queue, reviewer: str, model: str | None) -> None:
        source, look = workspace.posts(queue.dataset), preferences_of(workspace, reviewer)
        scheme, guidelines = scheme_of(source), guideline_versions(source, most=1)
        models = (get_model(workspace, name) for name in (model, queue.which.other_model) if name)
        self.source = source
        self.words = words_masked_for(workspace, look)
        self.head = queue.dataset.head
        self.chosen = team.desk_settings(source)
        wording = (text for each in scheme.questions for text in (each.name, each.prompt, *each.options))
        self.settings: dict[str, Any] = {
            "look": look.model_dump(include={"blur", "grey"}),
            "break_minutes": look.break_minutes,
            "guidelines": next(({"version": g.version, **self._text(g.text)} for g in guidelines), None),
            "scheme": scheme.model_dump(mode="json"),
            "masks": [(text, masked(text, self.words)) for text in wording],
            "thresholds": [each.threshold for each in models],
        }
        everything = json.dumps([self.settings, self.words, self.chosen.fields])
        self.stamp = hashlib.sha256(everything.encode()).hexdigest()[:16]

    def card(self, card: Card) -> dict[str, Any]:
        stored, post, context = card.stored, card.stored.post, card.context
        shown = self._text(post.text)
        judged = {
            "label": post.label,
            "original_label": stored.original_label,
            "score": stored.score,
            "other_score": stored.other_score,
            "answers": card.answers,
        }
        parent = self._other(context.parent.post) if context.parent else None
        if not parent and (context.parent_id or context.parent_text):
            parent = {
                "id": context.parent_id,
                "absent": not context.parent_text,
                **self._text(context.parent_text),
            }
        return {
            **shown,
            **(dict.fromkeys(judged) if card.blind else judged),
            "id": post.id,
            "revision": stored.revision,
            "stamp": self.stamp,
            "head": self.head,
            "blind": card.blind,
            "photo": post.photo.digest if post.photo else None,
            "notes": [self._text(note) for note in (*card.why, *stored.notes.values(), card.unread) if note],
            "fields": [self._text(f"{name}: {value}"[:300]) for name, value in self._fields(post)],
            "parent": parent,
            "earlier": [self._other(each.post) for each in context.earlier],
            "later": [self._other(each.post) for each in context.later],
            "group": None if card.blind else post.near_group,
            "by": None if card.earlier_hate is None else self._by(stored, card.earlier_hate),
            "differing": _differing(card),
            "votes": [
                {
                    "reviewer": vote.reviewer,
                    "action": vote.action,
                    "label": vote.label,
                    "said": [
                        *map(self._text, described(vote.answers, post.text)),
                        *([self._text(vote.reason)] if vote.reason else []),
                    ],
                }
                for vote in card.votes
            ],
        }

    def copies(self, original: Post, copies: list[StoredPost]) -> list[dict[str, Any]]:
        """Each with what differs from the `original`. Words are masked before the text is cut into pieces."""
        theirs = original.text, masked(original.text, self.words)
        parents = self.source.by_id(
            list({context_of(each.post.meta).get("parent", "") for each in copies} - {""})
        )
        rows = []
        for stored in copies:
            post, context, pieces = stored.post, context_of(stored.post.meta), []
            own = post.text, masked(post.text, self.words)
            for kind, start, end in differences(original.text, post.text):
                text, hidden = theirs if kind == "dropped" else own
                pieces.append({"kind": kind, "text": text[start:end], "masked": hidden[start:end]})
            parent = parents.get(context.get("parent", ""))
            answered = parent.post.text if parent else context.get("parent_text")
            rows.append(
                {
                    "id": post.id,
                    "revision": stored.revision,
                    "split": post.split,
                    "pieces": pieces,
                    "photo": post.photo.digest if post.photo else None,
                    "other_file": post.photo != original.photo,
                    "parent": self._text(answered, _MOST_OF_A_PARENT) if answered else None,
                    "author": self._author(post),
                    "by": _place_among_authors(stored),
                }
            )
        return rows

    def _by(self, stored: StoredPost, hate: int) -> dict[str, Any]:
        name = self._author(stored.post)
        link = context_of(stored.post.meta)["author"] if name else None
        return _place_among_authors(stored) | {"hate": hate, "name": name, "filter": link}

    def _author(self, post: Post) -> dict[str, Any] | None:
        column = context_columns(post.meta).get("author")
        shown = self.chosen.fields is None or column in self.chosen.fields
        return self._text(str(post.meta[column]), 100) if column and shown else None

    def _text(self, text: str, most: int | None = None) -> dict[str, Any]:
        """`masked` is there only where it differs."""
        hidden, more = masked(text, self.words), "…" if most and len(text) > most else ""
        return {"text": text[:most] + more} | ({"masked": hidden[:most] + more} if hidden != text else {})

    def _other(self, post: Post) -> dict[str, Any]:
        return self._text(post.text, _MOST_OF_ANOTHER_POST) | {
            "id": post.id,
            "photo": post.photo.digest if post.photo else None,
            "author": self._author(post),
        }

    def _fields(self, post: Post) -> list[tuple[str, Any]]:
        names = usual_fields(post.meta) if self.chosen.fields is None else self.chosen.fields
        return [(name, post.meta[name]) for name in names if post.meta.get(name) not in (None, "")]


def _place_among_authors(stored: StoredPost) -> dict[str, Any]:
    """What the desk needs to count its own decisions in an author's record."""
    post = stored.post
    return {
        "key": author_key(post.meta),
        "time": post.time.timestamp() if post.time else None,
        "position": stored.position,
        "is_hate": post.label == 1 and stored.reviews > 0 and not stored.disputed,
    }


def _differing(card: Card) -> list[str]:
    """The questions that the votes answer in more than one way."""
    given = [each for vote in card.votes for each in vote.answers.items()]
    last = dict(given)
    return sorted({name for name, answer in given if answer != last[name]})


def explained(
    workspace: OpenWorkspace, reviewer: str, dataset: str, post_id: str, model: str
) -> dict[str, Any]:
    """`evidence` is HTML in which all text is escaped. A model that has none gives attention in `words`."""
    source = workspace.posts(dataset)
    post = source.get(post_id).post
    # That a model trained on a post says that it has a label, which would give a check away.
    is_check = bool(check_labels(source, post_id))
    found = explain_post(workspace, model, post, silent)
    shown = partial(masked, words=words_masked_for(workspace, preferences_of(workspace, reviewer)))
    hidden = {False: shown(post.text), True: shown(found.lettering)}
    steps = explanation.waterfall(found, get_model(workspace, model).threshold, shown, post.text)
    return {
        "score": Score(found.score, out_of_fold=found.out_of_fold).judged,
        "own_score": None if is_check or found.out_of_fold is None else found.score,
        "evidence": steps and explanation.marked_text(post.text, found, shown) + steps,
        "words": [
            {
                "text": word.text,
                "masked": hidden[word.lettering][word.start : word.end],
                "attention": word.attention,
            }
            for word in found.words
        ],
        "gates": [{"name": name, "value": value} for name, value in found.gates.items()],
        "notes": [{"text": note, "masked": shown(note)} for note in found.notes],
    }
