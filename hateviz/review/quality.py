"""One row for each reviewer: how they do on checks, and how often they agree with the final label."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import comb
from typing import Self

from hateviz.core.intervals import Estimate, proportion
from hateviz.core.label_rules import in_force, standing_votes
from hateviz.core.posts import Action, Decision
from hateviz.database.posts.reading import Posts
from hateviz.review.agreement import FEWEST_POSTS
from hateviz.review.store.checks import Answer, standing_answers
from hateviz.review.store.team import reviewers_of, shared_histories

# Only so many of the latest answers are tested, so that a good past does not hide a careless present.
RECENT = 30
# A careful reviewer may be this accurate on all checks, and on those of their weaker label.
CAREFUL, CAREFUL_ON_ONE_LABEL = 0.9, 0.8
_SIGNIFICANCE = 0.005
_FEWEST_OF_ONE_LABEL = 5


@dataclass(frozen=True, slots=True)
class Record:
    """How often a reviewer gave the right label. `wrong` has the other posts' ids, the latest first."""

    posts: int
    accuracy: Estimate | None
    wrong: tuple[str, ...]

    @classmethod
    def of(cls, answers: Sequence[Answer]) -> Self:
        wrong = tuple(each.post_id for each in reversed(answers) if each.said != each.label)
        accuracy = proportion(len(answers) - len(wrong), len(answers))
        return cls(len(answers), accuracy if len(answers) >= FEWEST_POSTS else None, wrong)


@dataclass(frozen=True, slots=True)
class ReviewerQuality:
    """`stands_out` says in words why their checks need a lead's look, if they do."""

    reviewer: str
    checks: Record
    final_labels: Record
    stands_out: str | None

    @property
    def wrong(self) -> list[str]:
        return list(dict.fromkeys((*self.checks.wrong, *self.final_labels.wrong)))


def reviewer_quality(source: Posts) -> list[ReviewerQuality]:
    """Those who stand out first, and then in order of name."""
    on_checks = _by_reviewer(standing_answers(source))
    # A group of near copies takes one key, so it counts as one post.
    judged = {
        (vote.reviewer, post.group_id or post.post_id): (vote.made_at, answer)
        for post, made in shared_histories(source)
        for vote, answer in _against_final(post.post_id, made)
    }
    on_finals = _by_reviewer(answer for _, answer in sorted(judged.values()))
    rows = [
        ReviewerQuality(
            name, Record.of(on_checks[name]), Record.of(on_finals[name]), concern(on_checks[name])
        )
        for name in {*reviewers_of(source), *on_checks}
    ]
    return sorted(rows, key=lambda row: (not row.stands_out, row.reviewer.casefold()))


def standing_out(source: Posts) -> dict[str, str]:
    """By reviewer, in order of name, why they stand out. It reads only the answers to checks."""
    answered = sorted(_by_reviewer(standing_answers(source)).items())
    return {name: why for name, answers in answered if (why := concern(answers))}


def concern(answers: Sequence[Answer]) -> str | None:
    """What is too unlikely for a careful reviewer in these answers, which come oldest first."""
    if len(answers) < FEWEST_POSTS:
        return None
    tests = (
        ("checks", answers, CAREFUL),
        ("checks that are hate", [each for each in answers if each.label], CAREFUL_ON_ONE_LABEL),
        ("checks that are not hate", [each for each in answers if not each.label], CAREFUL_ON_ONE_LABEL),
    )
    for what, some, careful in tests:
        count, wrong = len(some[-RECENT:]), sum(each.said != each.label for each in some[-RECENT:])
        as_bad = sum(
            comb(count, k) * (1 - careful) ** k * careful ** (count - k) for k in range(wrong, count + 1)
        )
        if count >= _FEWEST_OF_ONE_LABEL and as_bad < _SIGNIFICANCE:
            return f"wrong on {wrong} of the last {count} {what}"
    return None


def _against_final(post_id: str, made: Sequence[Decision]) -> Iterator[tuple[Decision, Answer]]:
    """Each vote beside the label that the post has without it: a ruling, or the other votes' majority."""
    history, votes = in_force(made), standing_votes(made)
    ruling = next((each for each in reversed(history) if each.action is Action.ADJUDICATE), None)
    yes = sum(vote.label == 1 for vote in votes)
    for vote in votes:
        said = vote.label or 0
        margin = 2 * (yes - said) - (len(votes) - 1)
        if (ruling.reviewer == vote.reviewer) if ruling else margin == 0:
            continue
        if _is_own_judgement(vote, history):
            label = (ruling.label or 0) if ruling else int(margin > 0)
            yield vote, Answer(vote.reviewer, post_id, said, label)


def _is_own_judgement(vote: Decision, history: Sequence[Decision]) -> bool:
    """False if the label on screen came from someone else's decision."""
    earlier = (each for each in history if each.made_at < vote.made_at and each.label is not None)
    return not (vote.seen_label and any(each.reviewer != vote.reviewer for each in earlier))


def _by_reviewer(answers: Iterable[Answer]) -> defaultdict[str, list[Answer]]:
    grouped = defaultdict(list)
    for each in answers:
        grouped[each.reviewer].append(each)
    return grouped
