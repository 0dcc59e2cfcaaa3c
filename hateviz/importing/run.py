"""Take a source's posts to a writer in batches, and report what became of them."""

import csv
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hateviz.accounts.pseudonyms import real_names
from hateviz.core.advice import Advice
from hateviz.core.errors import BadInputError
from hateviz.core.posts import Decision, Post, Split
from hateviz.core.progress import Progress
from hateviz.database.decisions import decisions_on
from hateviz.database.posts.grouping import follow_first_splits
from hateviz.database.posts.imports import BATCH_SIZE, ImportWriter
from hateviz.database.posts.merging import Incoming, Outcome, is_another_post
from hateviz.database.posts.reading import StoredPost
from hateviz.database.workspace import OpenWorkspace
from hateviz.datasets import editing
from hateviz.datasets.managing import remove_unused_photos
from hateviz.formats.layouts.exported import escape_cell
from hateviz.formats.mapping.entries import PHOTO_NAME, PHOTO_NOTE, Entry
from hateviz.formats.mapping.labels import LabelReader
from hateviz.formats.mapping.values import as_text
from hateviz.formats.reading import Reading
from hateviz.formats.tables import Problem, quoted
from hateviz.importing.matching import Clashes, Matcher, news
from hateviz.importing.store import DryRunWriter
from hateviz.ml.encoders.photo.ocr import read_lettering
from hateviz.ml.languages import plainly_english
from hateviz.models.catalogue import active_model, language_warning, list_models

_SHOWN = 20
_REMARKS = {
    "changed": "Posts already here whose text or photo changes: {:,}. They return to review.",
    "another": (
        "Of those, other posts under the same id: {:,}. The old photo, labels and decisions stay with "
        "the old revision. If they are not corrections, undo this import."
    ),
    "renamed": "Posts already here that were read from other columns: {:,}. They keep the ids that they had.",
    "unlabelled": "Posts already here that lose their imported label: {:,}.",
    "strays": "Ids that match no post: {:,}.",
    "machine-read": "Texts that were machine-read from the photo: {:,}. Correct them on each post's page.",
}
_BATCH_CHARACTERS = 5_000_000
_TEXTS_FOR_LANGUAGE = 100
Writer = ImportWriter | DryRunWriter


class ImportReport:
    """Writes every problem to a file, and keeps the first few as warnings."""

    def __init__(self) -> None:
        self._first: dict[bool, list[str]] = {True: [], False: []}
        self.rejected = 0
        self.problems = 0

    @contextmanager
    def writing_to(self, path: Path) -> Iterator[None]:
        with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
            self._writer = csv.writer(file, quoting=csv.QUOTE_ALL)
            self._writer.writerow(["file", "line", "outcome", "reason"])
            yield

    def add(self, problem: Problem) -> None:
        outcome = "rejected" if problem.rejected else "imported"
        self._writer.writerow([escape_cell(problem.file), problem.line, outcome, escape_cell(problem.reason)])
        self.problems += 1
        self.rejected += problem.rejected
        if len(self._first[problem.rejected]) < _SHOWN:
            self._first[problem.rejected].append(str(problem))

    def warnings(self, path: Path | None) -> list[str]:
        shown = [*self._first[True], *self._first[False]]
        more = self.problems - len(shown)
        where = f"are listed in {Advice('see_report', value=path)}" if path else "are not shown"
        return [*shown, f"{more:,} more {where}."] if more else shown


def remarks(workspace: OpenWorkspace, counts: Counter[str], texts: Sequence[str]) -> Iterator[str]:
    """What there is to say about an import as a whole, such as a language that the model does not read."""
    yield from (remark.format(counts[name]) for name, remark in _REMARKS.items() if counts[name])
    if (texts := list(filter(str.strip, texts))) and not plainly_english(texts):
        model = active_model(workspace) if list_models(workspace) else None
        if model and (doubt := language_warning(workspace, model, texts)):
            yield f"The active model is {model.name}. {doubt}"


@dataclass(frozen=True)
class ImportResult:
    """`splits` and `photos` count the file's posts, whether they were new or not."""

    dataset: str
    imported: int
    updated: int
    unchanged: int
    rejected: int
    splits: dict[str, int]
    photos: int
    warnings: list[str]
    report: str | None


class ImportRun:
    """With a `DryRunWriter` for a writer it stores nothing, and `labels` counts them as they would stand."""

    def __init__(
        self,
        workspace: OpenWorkspace,
        reading: Reading,
        progress: Progress,
        draw: Callable[[Post], Split] | None = None,
        *,
        use_ocr: bool = False,
    ) -> None:
        self._workspace, self._reading, self._draw = workspace, reading, draw
        self._use_ocr, self._progress = use_ocr, progress
        self._size = sum(table.size or 0 for table, _ in reading.tables)
        self._done, self._stage = 0, "Importing"
        self._splits: Counter[str] = Counter()
        self._drawn: set[str] = set()
        self._stored_photos: set[str] = set()
        self._new_photos: set[str] = set()
        self._texts: list[str] = []
        self.report = ImportReport()
        self.counts: Counter[str] = Counter()
        self.labels: Counter[int | None] = Counter()
        self.tagged: dict[str, list[str]] = defaultdict(list)
        self.has_answers = False
        self.audit_sample: dict[str, Any] = {}
        self._real_names = real_names(workspace.db)
        self.watch: Callable[[Entry, int | None], None] = lambda *_: None

    def carry_out(self, writer: Writer, report_file: Path, labels: LabelReader | None = None) -> None:
        """Whoever brings `labels` judges them afterwards."""
        self._stage = "Reading" if isinstance(writer, DryRunWriter) else "Importing"
        matcher = Matcher(self._workspace.posts(writer.dataset), self._reading)
        clashes = Clashes()
        with self.report.writing_to(report_file):
            for read in self._batches(labels):
                batch, stored = matcher.match(read)
                if not self._reading.source.options.replace:
                    clashes.add(batch, stored)
                self._write(writer, batch, stored)
                if isinstance(writer, ImportWriter):
                    writer.group()
        clashes.finish()
        if self._drawn and isinstance(writer, ImportWriter):
            self._splits += follow_first_splits(self._workspace.db, writer.id, self._drawn)
        self.counts["renamed"] = matcher.renamed

    def result(self, writer: Writer, report: Path | None) -> ImportResult:
        if not self._splits:
            raise BadInputError(" ".join(["No post could be imported.", *self.report.warnings(None)[:3]]))
        said = remarks(self._workspace, self.counts, self._texts)
        warnings = [*self._reading.source.notes, *said, *self.report.warnings(report)]
        return ImportResult(
            writer.dataset.name,
            writer.counts[Outcome.NEW],
            writer.counts[Outcome.UPDATED],
            writer.counts[Outcome.UNCHANGED],
            self.report.rejected,
            dict(self._splits),
            self.counts["photos"],
            list(map(as_text, warnings)),
            str(report) if report else None,
        )

    def remove_new_photos(self) -> None:
        remove_unused_photos(self._workspace, self._new_photos)

    def _batches(self, labels: LabelReader | None) -> Iterator[list[Entry]]:
        batch: list[Entry] = []
        characters = 0
        for read, item in enumerate(self._reading.entries(labels)):
            if isinstance(item, Problem):
                self.report.add(item)
                continue
            batch.append(self._under_real_names(item))
            characters += len(item.post.text)
            if item.post.photo or read % 500 == 0:
                self._report_progress(self._stage, len(batch))
            most = 20 if self._use_ocr and item.post.photo and not item.post.text else BATCH_SIZE
            if len(batch) >= most or characters > _BATCH_CHARACTERS:
                yield batch
                self._done += len(batch)
                batch, characters = [], 0
        yield batch

    def _under_real_names(self, entry: Entry) -> Entry:
        names = self._real_names
        if not any(each.reviewer in names for each in entry.decisions):
            return entry
        made = (replace(each, reviewer=names.get(each.reviewer, each.reviewer)) for each in entry.decisions)
        return entry._replace(decisions=tuple(made))

    def _report_progress(self, stage: str, in_batch: int) -> None:
        done = self._done + in_batch
        self._progress(stage, done, max(self._size, done) if self._size else None)

    def _write(self, writer: Writer, batch: list[Entry], stored: dict[str, StoredPost]) -> None:
        voted = [
            stored[e.post.id].revision_id
            for e in batch
            if (e.decisions or e.withdrawn) and e.post.id in stored
        ]
        history = decisions_on(self._workspace.db, writer.dataset, voted) if voted else {}
        entries, incoming = [], []
        for number, entry in enumerate(batch):
            before = stored.get(entry.post.id)
            if before is None and not (entry.post.text or entry.post.photo or entry.notes):
                self.counts["strays"] += 1
                cause = f"It has no text or photo, and no post has the id {quoted(entry.post.id)}."
                self.report.add(Problem(*entry.place, cause, True))
                continue
            entries.append(entry)
            incoming.append(
                self._incoming(entry, before, history.get(before.revision_id, []) if before else [], number)
            )
        for entry, item, outcome in zip(entries, incoming, writer.add(incoming), strict=True):
            if outcome is Outcome.PURGED:
                cause = "This post, or its content, was purged and may not return."
                self.report.add(Problem(*entry.place, cause, True))
                continue
            self._count(entry, item)
            if isinstance(writer, DryRunWriter):
                unchanged = outcome is Outcome.UNCHANGED
                label = stored[item.post.id].post.label if unchanged else writer.labels[item.post.id]
                self.labels[label] += 1
                self.watch(entry, label)
            elif item.post.photo:
                self._store_photo(item.post.photo.digest, item.post.photo.path)

    def _incoming(
        self, entry: Entry, before: StoredPost | None, history: Sequence[Decision], number: int
    ) -> Incoming:
        post, notes, decisions = entry.post, dict(entry.notes), entry.decisions
        keeps_text = False
        if before:
            old = before.post
            digest = old.photo.digest if old.photo else None
            another = is_another_post(post, old.text, digest, old.transcribed)
            new_photo = post.photo is not None and post.photo.digest != digest
            changed = new_photo or post.text not in ("", old.text)
            keeps_text = bool(old.text) and not (another and old.transcribed)
            if old.photo and not post.photo and not another:
                notes.pop(PHOTO_NOTE, None)
            if not changed:
                decisions = tuple(news(entry, history, before))
                if PHOTO_NAME not in old.meta:  # Earlier versions kept no name, which is no change.
                    post = replace(post, meta={key: post.meta[key] for key in post.meta if key != PHOTO_NAME})
            self.counts.update(
                changed=changed,
                another=another,
                unlabelled=entry.unlabelled and before.original_label is not None,
            )
        if self._use_ocr and post.photo and not post.text.strip() and not keeps_text:
            self._report_progress("Reading the text on photos", number)
            lettering = read_lettering([post.photo])[0]
            if text := as_text(lettering.text):
                # A text with lines missing is no transcription, and a model must look at the photo itself.
                post = replace(post, text=text, transcribed=not lettering.unread)
                notes[editing.TEXT_NOTE] = editing.MACHINE_READ
                self.counts["machine-read"] += 1
        if self._draw and not post.split:
            if not (split := before.post.split if before else None):
                split = self._draw(post)
                self._drawn.add(post.id)
            post = replace(post, split=split)
        return Incoming(post, decisions, notes, unlabelled=entry.unlabelled)

    def _count(self, entry: Entry, item: Incoming) -> None:
        post = item.post
        self._splits[post.split.value if post.split else "none"] += 1
        self.has_answers |= bool(post.answers) or any(made.answers for made in item.decisions)
        if entry.audit_sample:
            self.audit_sample[post.id] = entry.audit_sample
        for tag in entry.tags:
            self.tagged[tag].append(post.id)
        if post.photo or entry.photo_fault:
            self.counts[entry.photo_fault or "photos"] += 1
        # From all through the file, which may be sorted by language.
        seen = self.counts["posts"] = self.counts["posts"] + 1
        if (
            seen % max(1, self._size // _TEXTS_FOR_LANGUAGE) == 0
            and len(self._texts) < 2 * _TEXTS_FOR_LANGUAGE
        ):
            self._texts.append(post.text)

    def _store_photo(self, digest: str, path: Path) -> None:
        if digest not in self._stored_photos:
            self._stored_photos.add(digest)
            if not self._workspace.photos.photo(digest).path.exists():
                self._new_photos.add(digest)
            if self._workspace.photos.add(path.read_bytes()).digest != digest:
                raise BadInputError(f"{path} changed while it was read. Nothing was imported.")
