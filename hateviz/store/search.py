"""Full-text search: FTS5 on SQLite, a tsvector index on PostgreSQL. The first migration builds both."""

import re
import unicodedata
from typing import Any

from sqlalchemy import (
    ColumnElement,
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

from hateviz.store.tables import revisions

_TERM = re.compile(r'"([^"]*)"|(\S+)')
_WORD = re.compile(r"[^\W_]+")
# Scripts written without spaces, in which the index sees a whole sentence as one word.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff]")
_INDEXED_TEXT = "to_tsvector('simple', regexp_replace(revisions.text, '[^[:alnum:]]+', ' ', 'g'))"
_fts = table("revisions_search", column("rowid"), column("revisions_search"))


def revisions_matching(dialect: str, search: str) -> Select[Any]:
    """The ids of revisions whose text holds every term. No character in `search` is an operator."""
    phrases: list[tuple[list[str], bool]] = []
    substrings: list[str] = []
    for quoted, bare in _TERM.findall(search):
        term = (quoted or bare).strip()
        if _can_use_index(term):
            phrases.append((_WORD.findall(term), not quoted))
        elif term:
            substrings.append(term)

    query = select(revisions.c.id)
    if phrases and dialect == "sqlite":
        match = " ".join(f'"{" ".join(words)}"{"*" * prefix}' for words, prefix in phrases)
        found = select(_fts.c.rowid).where(_fts.c.revisions_search.match(match))
        if not substrings:
            return found
        query = query.where(revisions.c.id.in_(found))
    elif phrases:
        match = " & ".join(" <-> ".join(words) + ":*" * prefix for words, prefix in phrases)
        query = query.where(
            literal_column(_INDEXED_TEXT).op("@@")(func.to_tsquery(literal_column("'simple'"), match))
        )
    for term in substrings:
        cased = term.lower() != term.upper()
        text = revisions.c.text
        query = query.where(text.icontains(term, autoescape=True) if cased else holds(dialect, text, term))
    return query.correlate(None)


def holds(dialect: str, text: ColumnElement[Any], part: str) -> ColumnElement[bool]:
    """Whether `text` contains exactly `part`. SQLite's LIKE would ignore case."""
    find = func.instr if dialect == "sqlite" else func.strpos
    return find(type_coerce(text, Text), literal(part, revisions.c.text.type)) > 0


def _can_use_index(term: str) -> bool:
    """The index holds letters and digits alone, so emoji, signs and combining marks need a scan."""
    plain = all(unicodedata.category(char)[0] in "LNPZ" for char in term)
    return plain and bool(_WORD.search(term)) and not _UNSPACED.search(term)
