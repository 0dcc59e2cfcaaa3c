"""Where a post stands: its parent, thread, author and source. They are kept in its metadata."""

from collections.abc import Container, Iterable, Mapping
from typing import Any

from hateviz.core.posts import content_key

# Each part, and the columns that may hold it. The first that has a value counts.
COLUMNS = {
    "parent": ("parent", "parent_id", "in_reply_to", "in_reply_to_id", "in_reply_to_status_id", "reply_to"),
    "parent_text": ("parent_text", "parent_comment"),
    "quoted": ("quoted_text",),
    "thread": ("thread", "thread_id", "conversation", "conversation_id"),
    "author": ("author", "username", "user", "author_id", "user_id"),
    "source": ("source", "platform"),
    "url": ("url", "link", "permalink"),
}

# What platforms write where they name nobody.
_NOBODY = frozenset({"[deleted]", "[removed]", "anonymous", "unknown", "deleted user", "none", "null", "nan"})


def context_columns(meta: Mapping[str, Any]) -> dict[str, str]:
    """For each part that the metadata holds, the name that it has there."""
    plain = {
        name.lower().replace(" ", "_"): name
        for name, value in meta.items()
        if type(value) in (str, int) and str(value).strip()
    }
    return {part: plain[name] for part, names in COLUMNS.items() for name in names[::-1] if name in plain}


def usual_fields(names: Iterable[str]) -> list[str]:
    """Those that the desk shows until a lead picks others."""
    found = context_columns(dict.fromkeys(names, "any"))
    return [found[part] for part in ("quoted", "author", "source", "url") if part in found]


def context_of(meta: Mapping[str, Any]) -> dict[str, str]:
    """Each part of a post's context that its metadata holds, such as its author."""
    return {part: str(meta[name]).strip() for part, name in context_columns(meta).items()}


def without_quotes(
    meta: Mapping[str, Any], keys: Container[str], ids: Container[str | None]
) -> dict[str, Any]:
    """Less what it repeats of a parent or a quoted post with one of these content keys or ids."""
    names, said = context_columns(meta), context_of(meta)
    whose = {"parent_text": said.get("parent"), "quoted": str(meta.get("quoted_id") or "") or None}
    gone = {
        names[part]
        for part, post_id in whose.items()
        if part in names and (post_id in ids or content_key(str(meta[names[part]]), None) in keys)
    }
    if whose["quoted"] in ids or names.get("quoted") in gone:
        gone |= {"quoted_author", "quoted_photos"}
    return {name: value for name, value in meta.items() if name not in gone}


def author_key(meta: Mapping[str, Any]) -> str | None:
    """What the posts of one author share in the database. It is a hash, as a thread's is."""
    author = context_of(meta).get("author") if meta else None
    return content_key(author, None)[:16] if author and author.lower() not in _NOBODY else None


def thread_key(meta: Mapping[str, Any]) -> str | None:
    """What the posts of one thread share in the database. It is a hash, so a purge leaves nothing to read."""
    thread = context_of(meta).get("thread") if meta else None
    return content_key(thread, None)[:16] if thread else None
