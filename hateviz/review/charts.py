"""Tables about a label scheme, and about reviewers."""

from collections.abc import Sequence

from hateviz.core.scheme import KIND_NAMES, Question, Scheme
from hateviz.reports.figures import UNDEFINED, Cell, Pick, ResultTable, number, share, with_interval
from hateviz.review.agreement import FEWEST_POSTS, AnswerAgreement
from hateviz.review.quality import ReviewerQuality


def scheme_table(scheme: Scheme) -> ResultTable:
    def asked(question: Question) -> str:
        return ("required" if question.required else "optional") + (
            " if hate" if question.only_if_hate else ""
        )

    def keys(question: Question) -> str:
        return ", ".join(f"{name} [{key}]" if key else name for name, key in question.keys.items())

    rows = [[each.name, KIND_NAMES[each.kind], asked(each), keys(each)] for each in scheme.questions]
    return ResultTable(("Question", "Kind", "Asked", "Answers and their keys"), rows)


def agreement_table(found: Sequence[AnswerAgreement]) -> ResultTable:
    rows: list[Sequence[str | int]] = [
        (
            each.question,
            each.posts,
            share(each.unanimous, each.posts) if each.posts >= FEWEST_POSTS else UNDEFINED,
            number(each.alpha),
            each.measure,
        )
        for each in found
    ]
    return ResultTable(
        ("Question", "Posts with several answers", "Unanimous", "Krippendorff's alpha", "Measure"), rows
    )


def reviewers_table(found: Sequence[ReviewerQuality]) -> ResultTable:
    """A row opens the posts that the reviewer got wrong, checks first."""
    rows: list[Sequence[Cell]] = [
        (
            each.reviewer,
            each.checks.posts,
            with_interval(each.checks.accuracy, ".0%"),
            each.final_labels.posts,
            with_interval(each.final_labels.accuracy, ".0%"),
            len(each.wrong),
            each.stands_out or "",
        )
        for each in found
    ]
    columns = (
        "Reviewer",
        "Checks",
        "Right on checks",
        "Shared posts",
        "Agrees with final",
        "Wrong",
        "Stands out",
    )
    picks = [Pick(f"Posts that {each.reviewer} got wrong", post_ids=each.wrong) for each in found]
    return ResultTable(columns, rows, picks)
