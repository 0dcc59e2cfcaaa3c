"""The Hugging Face data set card of an export for publishing. Its figures are those of the exported posts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hateviz import __version__
from hateviz.core.label_rules import answers_under
from hateviz.core.lazy import huggingface_hub
from hateviz.core.photos import digest_of
from hateviz.core.posts import Split
from hateviz.core.scheme import KIND_NAMES, Kind, Question, ever_asked
from hateviz.database.posts.reading import Posts
from hateviz.formats.writers.hub import SPLIT_NAMES, file_of
from hateviz.formats.writers.records import ExportFolder, ExportRecord
from hateviz.review.agreement import FEWEST_POSTS, AnswerAgreement, agreement, answer_agreement
from hateviz.review.store.schemes import scheme_versions

CARD = "README.md"
# The hub refuses a card whose `license` is not one of its ids. These are the usual ones for data.
_HUB_LICENCE = re.compile(
    r"cc0-1\.0|cc-by(-sa|-nc|-nd|-nc-sa|-nc-nd)?-4\.0|cc-by(-sa|-nc|-nc-sa|-nc-nd)?-3\.0|cdla-permissive-[12]\.0"
    r"|cdla-sharing-1\.0|odc-by|odbl|pddl|mit|apache-2\.0|bsd-[23]-clause|gpl-[23]\.0|unlicense"
)
_COLUMNS = {
    "label": "The current label: 1 is hate, 0 is not hate, and null is unlabelled",
    "original_label": "The label that the post was imported with",
    "votes`, `ruling": "Each reviewer's standing vote, and a lead's ruling as JSON, under pseudonyms",
    "details`, `answers": "The current answers as JSON: those to yes/no questions, and the others",
    "original_details`, `original_answers": "The imported ones",
    "tags": "What reviewers tagged the post with",
}


@dataclass(frozen=True, slots=True)
class Publication:
    """What the user says about a set that they publish. `columns` are the metadata that may go along."""

    source: str = ""
    licence: str = ""
    columns: Sequence[str] = ()

    @property
    def says_anything(self) -> bool:
        return bool(self.source or self.licence or self.columns)


class DataCard:
    """Pass the records through `watch`, and then `write` it."""

    def __init__(self, posts: Posts, given: Publication) -> None:
        self._dataset, self._questions = posts.dataset, ever_asked(scheme_versions(posts))
        self._source, self._licence = (" ".join(text.split()) for text in (given.source, given.licence))
        self._splits: defaultdict[Split | None, Counter[int | str | None]] = defaultdict(Counter)
        self._changes: Counter[tuple[int | None, int | None]] = Counter()
        self._reviewers: set[str] = set()
        self._reviewed = 0
        self._votes: list[tuple[str, str, int]] = []
        self._answers: defaultdict[str, list[tuple[str, list[Any]]]] = defaultdict(list)

    @property
    def warnings(self) -> list[str]:
        lacking = [name for name, text in (("source", self._source), ("licence", self._licence)) if not text]
        return [f"The card names no {' and no '.join(lacking)}, since none was given."] if lacking else []

    def watch(self, records: Iterator[ExportRecord]) -> Iterator[ExportRecord]:
        if_hate = {name for name, question in self._questions.items() if question.only_if_hate}
        for record in records:
            post = record.post
            self._splits[post.split].update(["posts", post.label, *(["photos"] if post.photo else [])])
            self._changes[record.original_label, post.label] += 1
            self._reviewers.update(vote.reviewer for vote in record.votes)
            self._reviewed += bool(record.votes)
            if len(record.votes) > 1:
                self._votes += [(post.id, vote.reviewer, vote.label or 0) for vote in record.votes]
                said = [answers_under(vote.label, vote.answers, if_hate) for vote in record.votes]
                for name in self._questions:
                    if given := [answers[name] for answers in said if name in answers]:
                        self._answers[name].append((post.text, given))
            yield record

    def write(self, out: ExportFolder, name: str) -> None:
        sections = {
            "Source and licence": [
                f"- Source: {_as_text(self._source) or 'not stated'}\n"
                f"- Licence: {_as_text(self._licence) or 'not stated'}"
            ],
            "Posts": [self._counts()],
            "Label scheme": self._scheme(),
            "Changed labels": self._changed(),
            "Agreement": self._agreement(),
        }
        sections |= {} if _is_one_file(out) else {"Columns": [_columns(out)]}
        parts = [
            f"---\n{self._front_matter(out)}\n---",
            f"# {_as_text(self._dataset.name)}",
            self._about(out),
        ]
        parts += [part for title, paragraphs in sections.items() for part in (f"## {title}", *paragraphs)]
        (out.folder / name).write_text("\n\n".join(parts) + "\n", encoding="utf-8", newline="\n")

    @property
    def _split_names(self) -> dict[Split | None, str]:
        """A set with no splits is all `train`, as readers expect."""
        names = {split: name for split, name in SPLIT_NAMES.items() if split in self._splits}
        return {None: "train"} if list(names) == [None] else names

    def _front_matter(self, out: ExportFolder) -> str:
        files = [{"split": name, "path": file_of(split)} for split, name in self._split_names.items()]
        if _is_one_file(out):
            # From a spreadsheet, `datasets` would read ids as numbers.
            files = (
                [{"split": "train", "path": out.name}] if out.name.endswith((".jsonl", ".parquet")) else []
            )
        fields: dict[str, Any] = {"pretty_name": self._dataset.name}
        if _HUB_LICENCE.fullmatch(known := self._licence.lower().replace(" ", "-")):
            fields["license"] = known
        elif self._licence:
            fields |= {"license": "other", "license_details": self._licence}
        fields |= {"task_categories": ["text-classification"], "tags": ["hate-speech"]}
        # `datasets` keys its cache on the folder's name and this config, and would serve an earlier export.
        if digests := ", ".join(digest_of(out.folder / file["path"])[:12] for file in files):
            fields["configs"] = [
                {"config_name": "default", "data_files": files, "description": f"SHA-256 {digests}"}
            ]
        return str(huggingface_hub.DatasetCardData(**fields).to_yaml())

    def _about(self, out: ExportFolder) -> str:
        posts, size = self._changes.total(), self._dataset.size
        lines = [f"Posts labelled for hate speech, exported with hateviz {__version__}."]
        if posts < size:
            lines.append(f"They are a selection: {posts:,} of the data set's {size:,}.")
        if self._dataset.synthetic:
            lines.append(f"The data set is made up: {_as_text(self._dataset.about)}")
        if out.ids_only:
            lines.append("The files hold ids and labels, and no text or photos.")
        else:
            lines.append("Expect offensive content." + ("" if out.photo_folder else " Photos are left out."))
        return " ".join(lines)

    def _counts(self) -> str:
        rows = {name: self._splits[split] for split, name in self._split_names.items()}
        rows["All"] = sum(rows.values(), Counter())
        lines = ["| Split | Posts | Hate | Not hate | Unlabelled | With a photo |", "| --- |" + " ---: |" * 5]
        for name, counts in rows.items():
            lines.append(
                f"| {name} |" + "".join(f" {counts[at]:,} |" for at in ("posts", 1, 0, None, "photos"))
            )
        return "\n".join(lines)

    def _scheme(self) -> list[str]:
        main = (
            "The main label is hate or not hate. It is a lead's ruling if there is one, and else the "
            "majority of the reviewers' votes. With no votes, or a tie, it is the imported label."
        )
        asked = "\n".join(map(_question, self._questions.values()))
        return [main, "Reviewers could also answer these questions:", asked] if asked else [main]

    def _changed(self) -> list[str]:
        changes = self._changes
        had = sum(count for (before, _), count in changes.items() if before is not None)
        return [
            f"- Imported labels that changed: {changes[0, 1] + changes[1, 0]:,} of {had:,}\n"
            f"- From not hate to hate: {changes[0, 1]:,}\n"
            f"- From hate to not hate: {changes[1, 0]:,}\n"
            f"- Posts that came with no label and now have one: {changes[None, 0] + changes[None, 1]:,}"
        ]

    def _agreement(self) -> list[str]:
        counts = f"Reviewers who voted: {len(self._reviewers):,}. Posts with a vote: {self._reviewed:,}."
        if (main := agreement(self._votes)).posts < FEWEST_POSTS:
            return [f"{counts} Posts with two or more: {main.posts:,}, too few to measure agreement."]
        found = [AnswerAgreement("", Kind.YES_NO, "nominal", main.posts, main.unanimous, main.alpha)]
        found += [answer_agreement(self._questions[name], given) for name, given in self._answers.items()]
        lines = [
            f"- {_as_text(each.question) or 'Main label'}: "
            f"{'undefined, as all gave one answer' if each.alpha is None else format(each.alpha, '.3f')} "
            f"({each.measure}). Unanimous on {each.unanimous:,} of {each.posts:,}."
            for each in found
            if each.posts >= FEWEST_POSTS
        ]
        return [f"{counts} Krippendorff's alpha, on the posts with at least two answers:", "\n".join(lines)]


def _is_one_file(out: ExportFolder) -> bool:
    return (out.folder / out.name).is_file()


def _question(question: Question) -> str:
    parts = [f"- {_as_text(question.name)}: {KIND_NAMES[question.kind].lower()}"]
    parts += [f"from {', '.join(map(_as_text, question.options))}"] if question.choices else []
    parts += ["only for hate"] if question.only_if_hate else []
    return f"{', '.join(parts)}. {_as_text(question.prompt)}".rstrip()


def _columns(out: ExportFolder) -> str:
    rows = {"id": "The post's id, as a string"} | _COLUMNS
    if out.meta_keys:
        rows["meta"] = f"As JSON: {', '.join(map(_as_text, out.meta_keys))}"
    if out.model:
        rows["score"] = f"The chance of hate by the model {_as_text(out.model)}. It is not a label"
    return "\n".join(f"- `{name}`: {meaning}." for name, meaning in rows.items())


def _as_text(text: str) -> str:
    """A user's words as a code span on one line, in which Markdown reads no link, image or HTML."""
    if not (text := " ".join(text.split())):
        return ""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"`{text}`" if fence == "`" else f"{fence} {text} {fence}"
