"""Full-text search: FTS5 on SQLite, a tsvector index on PostgreSQL. Migrations build both.

Both pass over case, and over the accents of Latin letters. In other scripts a mark makes another letter.
"""

import re
import string
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Text,
    column,
    func,
    literal,
    literal_column,
    select,
    table,
    type_coerce,
)

from hateviz.database.columns import listed
from hateviz.database.posts.datasets import Dataset, visible
from hateviz.database.tables.posts import posts, revisions

_TERM = re.compile(r'"([^"]*)"|(\S+)')
_WORD = re.compile(r"[^\W_]+")
# Scripts written without spaces, in which the index sees a whole sentence as one word.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff]")
_ACCENTED = r"([A-Za-z])[\u0300-\u036f]+"
_INDEXED_TEXT = (
    "to_tsvector('simple', regexp_replace(normalize("
    rf"regexp_replace(normalize(revisions.text, NFD), '{_ACCENTED}', '\1', 'g'), NFC), "
    "'[^[:alnum:]]+', ' ', 'g'))"
)
_fts = table("revisions_search", column("rowid"), column("revisions_search"))
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_MATCHES_A_RANGE, _TEXTS_READ = 25_000, 500

# A phrase's words, and whether the last may be the start of a longer one.
_Phrase = tuple[list[str], bool]


class MatchRange(NamedTuple):
    """The posts up to the position `last`, and ids that include their revisions that the index matches."""

    last: int
    revisions: list[int]


def ranges_ahead(
    connection: Connection, dataset: Dataset, search: str, after: int, wanted: int
) -> Iterator[MatchRange]:
    """Ranges that may hold the next `wanted` matches, the one that costs least first."""
    phrases, _ = _terms(search)
    # PostgreSQL's index gives its matches in no order, so for a common word it is quicker to read the texts.
    if phrases and connection.dialect.name != "sqlite" and wanted < _TEXTS_READ < dataset.size:
        ahead = select(*posts.c["position", "revision_id"]).where(visible(dataset), posts.c.position > after)
        nearest = ahead.order_by(posts.c.position).limit(_TEXTS_READ).subquery()
        query = select(nearest, _has_phrases(phrases)).join(
            revisions, revisions.c.id == nearest.c.revision_id
        )
        if rows := connection.execute(query).all():
            yield MatchRange(max(row.position for row in rows), [at for _, at, matches in rows if matches])
    if near := next_matches(connection, dataset, search, after):
        yield near


def next_matches(
    connection: Connection, dataset: Dataset, search: str, after: int = 0, *, gaps: bool = False
) -> MatchRange | None:
    """Where the next matches of a common term lie, or None if there are few.

    The database would otherwise gather and sort a million matches to show fifty. With `gaps`, any
    matches will do, which spares the sorting.
    """
    phrases, _ = _terms(search)
    if not phrases:
        return None
    ahead = posts.c.dataset_id == dataset.id, posts.c.position > after
    first = connection.scalar(select(func.min(posts.c.position)).where(*ahead))
    if first is None:
        return None
    found = _indexed(connection.dialect.name, phrases)
    # On PostgreSQL, "+ 0" keeps the planner from walking the ids and parsing every text on the way.
    key = _fts.c.rowid if connection.dialect.name == "sqlite" else revisions.c.id + 0
    found = found.where(key >= first).order_by(None if gaps else key)
    ids = list(connection.scalars(found.limit(_MATCHES_A_RANGE)))
    if len(ids) < _MATCHES_A_RANGE:
        return None
    last = max(ids)
    # A post whose text was edited keeps its position, and has a later revision.
    newest = connection.scalar(
        select(func.max(posts.c.revision_id + 0)).where(*ahead, posts.c.position <= last)
    )
    if newest and newest > last:
        ids += connection.scalars(found.where(key > last, key <= newest))
    return MatchRange(last, ids)


def revisions_matching(dialect: str, search: str, within: MatchRange | None = None) -> Select[Any]:
    """The ids of revisions whose text holds every term. No character in `search` is an operator."""
    phrases, substrings = _terms(search)
    query = select(revisions.c.id)
    if phrases:
        found = listed(dialect, within.revisions) if within else _indexed(dialect, phrases)
        if not substrings:
            return found
        query = query.where(revisions.c.id.in_(found))
    for term in substrings:
        # SQLite's `lower` knows only ASCII, so PostgreSQL is held to the same.
        text = revisions.c.text if dialect == "sqlite" else revisions.c.text.collate("C")
        cased = re.search("[A-Za-z]", term)
        query = query.where(holds(dialect, func.lower(text) if cased else text, term.translate(_LOWER)))
    return query.correlate(None)


def holds(dialect: str, text: ColumnElement[Any], part: str) -> ColumnElement[bool]:
    """Whether `text` contains exactly `part`. SQLite's LIKE would ignore case."""
    find = func.instr if dialect == "sqlite" else func.strpos
    return find(type_coerce(text, Text), literal(part, revisions.c.text.type)) > 0


def _terms(search: str) -> tuple[list[_Phrase], list[str]]:
    """Those that the index can find, and those that need a scan."""
    phrases: list[_Phrase] = []
    substrings: list[str] = []
    for quoted, bare in _TERM.findall(search):
        term = (quoted or bare).strip()
        if _can_use_index(plain := _without_accents(term)):
            phrases.append((_WORD.findall(plain), not quoted))
        elif term:
            substrings.append(term)
    return phrases, substrings


def _without_accents(term: str) -> str:
    return unicodedata.normalize("NFC", re.sub(_ACCENTED, r"\1", unicodedata.normalize("NFD", term)))


def _indexed(dialect: str, phrases: list[_Phrase]) -> Select[Any]:
    if dialect == "sqlite":
        match = " ".join(f'"{" ".join(words)}"{"*" if prefix else ""}' for words, prefix in phrases)
        return select(_fts.c.rowid).where(_fts.c.revisions_search.match(match))
    return select(revisions.c.id).where(_has_phrases(phrases)).correlate(None)


def _has_phrases(phrases: list[_Phrase]) -> ColumnElement[Any]:
    """On PostgreSQL."""
    match = " & ".join(" <-> ".join(words) + (":*" if prefix else "") for words, prefix in phrases)
    # A subquery hides the words, or the planner would parse every text to find a common one.
    hidden = select(func.to_tsquery(literal_column("'simple'"), match)).scalar_subquery()
    return literal_column(_INDEXED_TEXT).bool_op("@@")(hidden)


def _can_use_index(term: str) -> bool:
    """The index holds letters and digits alone, so emoji, signs and combining marks need a scan."""
    plain = all(unicodedata.category(char)[0] in "LNPZ" for char in term)
    return plain and bool(_WORD.search(term)) and not _UNSPACED.search(term)
