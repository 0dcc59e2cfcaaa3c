"""Export a data set. Nothing appears under the export's name until all of it is written."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

from hateviz import __version__
from hateviz.accounts.pseudonyms import pseudonymiser
from hateviz.audit.sample import audit_labels
from hateviz.audit.transfer import exported_sample
from hateviz.core.disk import disk_errors, working_folder
from hateviz.core.errors import BadInputError
from hateviz.core.filters import EVERYTHING, PostFilter
from hateviz.core.label_rules import decide, standing_votes
from hateviz.core.posts import Decision, Post
from hateviz.core.progress import Progress, silent
from hateviz.core.scheme import detail_labels
from hateviz.database.columns import as_utc
from hateviz.database.decisions import decisions_on
from hateviz.database.models import model_named
from hateviz.database.posts.contents import meta_keys, removal_check
from hateviz.database.posts.reading import Posts
from hateviz.database.workspace import OpenWorkspace
from hateviz.datasets.staging import new_export
from hateviz.exporting.card import CARD, DataCard, Publication
from hateviz.exporting.placing import PHOTO_NAME, check_card, check_target, move_files, pack, replace_folder
from hateviz.exporting.store import tagging_mark
from hateviz.formats.tables import listed, quoted
from hateviz.formats.writers.manifest import EXPORT_VERSION, MANIFEST, PURGED
from hateviz.formats.writers.records import ExportFolder, ExportRecord, to_json
from hateviz.formats.writers.registry import FOR_PUBLISHING, FORMATS, Format, check_suffix
from hateviz.jobs.running import JobRun, job_kind
from hateviz.live import feed
from hateviz.models.scoring import standing
from hateviz.review.schemes import scheme_of
from hateviz.review.store.schemes import scheme_versions

_SUFFIXES = (".jsonl", ".csv", ".xlsx", ".parquet", ".zip")
# Their readers get a model's scores only where the user asks for that.
WITHOUT_SCORES = ("label-studio", FOR_PUBLISHING)


@dataclass(frozen=True)
class ExportResult:
    path: str
    manifest: str | None
    posts: int
    photos: int
    warnings: list[str]
    cursor: str
    purged: int


def export_posts(
    workspace: OpenWorkspace,
    dataset: str,
    format_name: str | None,
    target: Path,
    *,
    which: PostFilter = EVERYTHING,
    photos: bool = True,
    ids_only: bool = False,
    pseudonyms: bool = False,
    predictions: bool = True,
    since: str | datetime | None = None,
    publication: Publication | None = None,
    progress: Progress = silent,
) -> ExportResult:
    """The scores of `which.model` come along. A target that ends in .zip takes every file of the export.

    `since` is a time, or the `cursor` of an earlier export or of the decisions feed. `WITHOUT_SCORES`
    get the scores only with `predictions`. `ids_only` and the format `FOR_PUBLISHING` imply `pseudonyms`
    and a data set card. That format is the default where a `publication` says anything.
    """
    if format_name is None:
        check_suffix(target, _SUFFIXES)
    suffix = target.suffix.lower().removeprefix(".")
    publication = publication or Publication()
    usual = FOR_PUBLISHING if publication.says_anything else "jsonl"
    format_name = format_name or (suffix if suffix in FORMATS else usual)
    kind = _checked_format(format_name, photos=photos, ids_only=ids_only)
    cursor, posts = feed.latest_cursor(workspace.posts(dataset)), workspace.posts(dataset)
    check_whole, scheme = removal_check(posts), scheme_of(posts)
    card = _card_for(format_name, posts, which, publication, since, ids_only=ids_only)
    pseudonyms = pseudonyms or ids_only or card is not None
    ids: list[str] | None = None
    gone: list[str] = []
    if since is not None:
        ids, gone = feed.changed_since(posts, _place(since))
    # A sample's weights hold only for all the posts that it was drawn from.
    is_whole = since is None and posts.count(which) == posts.dataset.size
    sample = exported_sample(posts) if format_name == "jsonl" and is_whole and not ids_only else {}
    target = Path(os.path.abspath(target.expanduser()))  # noqa: PTH100 (resolving would follow a link)
    zipped = target.suffix.lower() == ".zip"
    one_file = bool(kind.suffix) or (format_name == "hateval" and target.suffix.lower() == ".tsv")
    name = f"posts{kind.suffix or ''}" if zipped or not one_file else target.name
    beside = one_file and not zipped
    manifest, card_name = (f"{name}.{each}" if beside else each for each in (MANIFEST, CARD))
    with disk_errors("Nothing was exported."):
        check_target(target, is_file=beside or zipped)
        if not zipped and (card or not beside):
            check_card(target.parent if beside else target, card_name, manifest)
        with working_folder(target.parent) as scratch:
            out = ExportFolder(
                scratch / "export",
                name,
                ids_only=ids_only,
                detail_labels=detail_labels(scheme_versions(posts)),
            )
            out.folder.mkdir()
            out.scheme = scheme.version > 0
            if photos and kind.holds_photos and not ids_only:
                out.photo_folder = f"{name}.photos" if beside else "photos"
            if which.model and (predictions or format_name not in WITHOUT_SCORES):
                out.model, out.threshold = which.model, model_named(workspace.db, which.model).threshold
            if format_name in ("csv", "xlsx"):
                out.meta_keys = meta_keys(posts)
            tally = _Tally()
            records = _records(posts, which, ids, sample, progress)
            if card:
                out.meta_keys, records = () if ids_only else publication.columns, card.watch(records)
            if pseudonyms:
                records = _under_pseudonyms(records, pseudonymiser(workspace.db))
            _write(kind, tally.watch(records, out), None if since is None else gone, out)
            warnings = [f"{loss}: {count:,} of the posts." for loss, count in out.losses.items()]
            if card:
                card.write(out, card_name)
                warnings += card.warnings
            if format_name == "label-studio" and out.model and tally.counts["scored"] < tally.counts["posts"]:
                warnings.append("Posts that no model has scored have no prediction. Score them first.")
            check_whole()
            warnings += standing(workspace, out.model, dataset).warnings if out.model else []
            if sample and audit_labels(posts).missing.posts:
                warnings.append("Its audit sample lacks the posts purged from it, so it may understate hate.")
            about = {"dataset": dataset, "format": format_name, "filter": json.loads(which.to_text())}
            # A search may name an author.
            about |= {"filter": None} if card or ids_only else {}
            about |= {"since": since and str(since), "cursor": cursor, "purged": len(gone)}
            about |= {"pseudonyms": pseudonyms}
            about |= {"scheme": scheme.model_dump(mode="json")} if out.scheme else {}
            _write_manifest(out, manifest, about | {"ids_only": ids_only, "warnings": warnings}, tally)
            archive = pack(out.folder, scratch / "export.zip", progress) if zipped else None
            check_whole()
            if archive:
                archive.replace(target)
            elif beside:
                move_files(out, target)
            else:
                replace_folder(out.folder, target, scratch)
    manifest_path = None if zipped else str((target.parent if beside else target) / manifest)
    return ExportResult(
        str(target), manifest_path, tally.counts["posts"], out.photos, warnings, cursor, len(gone)
    )


def state_of(source: Posts) -> str:
    """It changes whenever an export of the data set would hold other posts, labels, questions or tags."""
    return f"{feed.latest_cursor(source)} {scheme_of(source).version} {tagging_mark(source)}"


class _Tally:
    """Counts what a writer has taken, and hashes its ids and labels."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter(dict.fromkeys(("posts", "changed", "votes", "scored"), 0))
        self.splits: Counter[str] = Counter()
        self.labels: Counter[str] = Counter()
        self.snapshot = hashlib.sha256()

    def watch(self, records: Iterator[ExportRecord], out: ExportFolder) -> Iterator[ExportRecord]:
        for record in records:
            left_out = out.left_out
            yield record
            if out.left_out == left_out:
                post, label = record.post, "null" if record.post.label is None else str(record.post.label)
                self.counts["posts"] += 1
                self.counts["changed"] += post.label != record.original_label
                self.counts["votes"] += len(record.votes)
                self.counts["scored"] += record.score is not None
                self.splits[post.split or "none"] += 1
                self.labels[label] += 1
                self.snapshot.update(f"{post.id}\t{label}\n".encode())


@job_kind("export")
def export_job(
    run: JobRun,
    dataset: str,
    format_name: str,
    which: str,
    photos: bool,
    ids_only: bool,
    packed: bool,
    scope: str = "all",
    pseudonyms: bool = False,
    predictions: bool = False,
    publication: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """A `packed` export is one zip with the manifest and any photos. `scope` names `which`."""
    suffix = FORMATS[format_name].suffix
    kinds = [kind for kind, holds in (("ids", ids_only), ("photos", photos)) if holds]
    stem = "-".join(["hateviz", dataset[:40], scope[:40], *kinds, format_name])
    token, target = new_export(run.workspace, stem + (".zip" if packed or photos or not suffix else suffix))
    chosen, state = PostFilter.from_text(which), state_of(run.workspace.posts(dataset))
    result = export_posts(
        run.workspace,
        dataset,
        format_name,
        target,
        which=chosen,
        photos=photos,
        ids_only=ids_only,
        pseudonyms=pseudonyms,
        predictions=predictions,
        publication=Publication(**publication or {}),
        progress=run.progress,
    )
    return asdict(result) | {"download": token, "name": target.name, "state": state}


def _place(since: str | datetime) -> str | datetime:
    if isinstance(since, str) and feed.is_cursor(since):
        return since
    try:
        return as_utc(datetime.fromisoformat(since) if isinstance(since, str) else since)
    except (ValueError, OverflowError):
        raise BadInputError(
            f"{quoted(since)} is neither an earlier export's cursor nor a time such as 2024-03-15T09:00."
        ) from None


def _checked_format(name: str, *, photos: bool, ids_only: bool) -> Format:
    if name not in FORMATS:
        raise BadInputError(f"{quoted(name)} is not an export format. Choose from {', '.join(FORMATS)}.")
    if ids_only and not FORMATS[name].can_omit_text:
        able = ", ".join(key for key, kind in FORMATS.items() if kind.can_omit_text)
        raise BadInputError(
            f"The {name} format needs the posts' content. For ids and labels only, choose {able}."
        )
    if FORMATS[name].needs_photos and not photos:
        raise BadInputError("An imagefolder needs its photos. Without them, choose jsonl or parquet.")
    return FORMATS[name]


def _card_for(
    format_name: str, posts: Posts, which: PostFilter, given: Publication, since: object, *, ids_only: bool
) -> DataCard | None:
    if format_name != FOR_PUBLISHING:
        if ids_only and since is None and not given.columns:
            return DataCard(posts, given)
        if given.says_anything:
            raise BadInputError(
                f"A source, a licence and columns are for the format {FOR_PUBLISHING}, a folder or zip. "
                "A whole export of ids only takes a source and a licence too."
            )
        return None
    if since is not None:
        raise BadInputError("A set for publishing is whole. For what has changed, choose jsonl or parquet.")
    if not posts.count(which, most=1):
        raise BadInputError("No post was chosen, so there is nothing to publish.")
    known = meta_keys(posts) if given.columns else []
    if unknown := [column for column in given.columns if column not in known]:
        raise BadInputError(
            f"There is no column {listed(unknown)}. The posts have: {listed(known) or 'none'}."
        )
    return DataCard(posts, given)


def _write(kind: Format, records: Iterator[ExportRecord], gone: list[str] | None, out: ExportFolder) -> None:
    """Posts that are `gone` are rows too. Where rows need content, they get a file of their own."""
    if gone is not None and kind.can_omit_text:
        out.with_purged = True
        records = chain(records, (ExportRecord(Post(post_id), purged=True) for post_id in gone))
    elif gone is not None:
        lines = (to_json({"id": post_id, "purged": True}) + "\n" for post_id in gone)
        name = f"{out.name}.{PURGED}" if Path(out.name).suffix else PURGED
        (out.folder / name).write_text("".join(lines), encoding="utf-8")
    kind.write(records, out)


def _under_pseudonyms(
    records: Iterator[ExportRecord], name_of: Callable[[str], str]
) -> Iterator[ExportRecord]:
    def renamed(made: Iterable[Decision]) -> list[Decision]:
        # A reason may name a colleague, or be signed.
        return [replace(each, reviewer=name_of(each.reviewer), reason="") for each in made]

    for record in records:
        yield record._replace(votes=renamed(record.votes), decisions=renamed(record.decisions))


def _records(
    posts: Posts, which: PostFilter, ids: list[str] | None, sample: Mapping[int, Any], progress: Progress
) -> Iterator[ExportRecord]:
    parts = [which]
    if ids is not None:
        ids = [each for each in ids if each in which.ids] if which.ids else ids
        parts = [which.but(ids=tuple(ids[at : at + 1000])) for at in range(0, len(ids), 1000)]
    done, total = 0, sum(map(posts.count, parts))
    for batch in (batch for part in parts for batch in posts.batches(part, size=1000)):
        history = decisions_on(posts.db, posts.dataset, [stored.revision_id for stored in batch])
        for stored in batch:
            post, made = stored.post, history.get(stored.revision_id, ())
            if made:
                # A reviewer may have voted between the two reads, and the label must agree with the votes.
                verdict = decide(stored.original_label, {}, made)
                if verdict.label != post.label:
                    post = replace(posts.by_id([post.id]).get(post.id, stored).post, label=verdict.label)
            votes = standing_votes(made) if made else ()
            yield ExportRecord(
                post,
                stored.original_label,
                stored.original_answers,
                votes,
                made,
                stored.notes,
                stored.score,
                stored.tags,
                sample.get(stored.position),
            )
            done += 1
            if post.photo or done % 1000 == 0:
                progress("Exporting", done, max(total, done))


def _write_manifest(out: ExportFolder, name: str, about: dict[str, Any], tally: _Tally) -> None:
    files = {}
    for path in sorted(out.folder.rglob("*")):
        if path.is_file() and not PHOTO_NAME.fullmatch(path.name):
            with path.open("r+b") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
                os.fsync(file.fileno())
            files[path.relative_to(out.folder).as_posix()] = {"sha256": digest, "bytes": path.stat().st_size}
    manifest = {
        "hateviz_export": EXPORT_VERSION,
        "hateviz": __version__,
        "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
        **about,
        "model": out.model,
        "detail_labels": list(out.detail_labels),
        "counts": {**tally.counts, "photos": out.photos, "splits": tally.splits, "labels": tally.labels},
        "label_snapshot": tally.snapshot.hexdigest(),
        "files": files,
    }
    (out.folder / name).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
