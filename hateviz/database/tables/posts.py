"""The tables for data sets, imports, posts, and the lists and tags of posts."""

import secrets

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from hateviz.database.columns import Json, Moment, RowId, UserText
from hateviz.database.tables.base import metadata

ALIVE = 2**31 - 1


def new_feed_key() -> str:
    return secrets.token_hex(4)


datasets = Table(
    "datasets",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", UserText, nullable=False, unique=True),
    # The last published import, or 0. Raising it is the one step that makes an import visible.
    Column("head", Integer, nullable=False),
    Column("size", Integer, nullable=False),
    Column("synthetic", Boolean, nullable=False),
    Column("about", UserText, nullable=False),
    # The highest number given in its feed. None is given twice, though an undone import takes its entries.
    Column("feed_floor", BigInteger, nullable=False, server_default="0"),
    # Every cursor carries it, so that one from a deleted namesake or from before a restore is refused.
    Column("feed_key", Text, nullable=False, default=new_feed_key, server_default=""),
    # The highest number given before cursors carried a key.
    Column("feed_keyless", BigInteger, nullable=False, server_default="0"),
    Column("created_at", Moment, nullable=False),
)
imports = Table(
    "imports",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("dataset_id", ForeignKey("datasets.id"), nullable=False, index=True),
    Column("source", UserText, nullable=False),
    Column("state", Text, nullable=False),
    Column("summary", Json, nullable=False),
    Column("started_at", Moment, nullable=False),
    # It stays when the import is undone, and so tells that from one that failed.
    Column("published_at", Moment),
    Index(None, "dataset_id", "state"),
)
# What a post says and shows. Decisions and scores point here.
revisions = Table(
    "revisions",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("dataset_id", ForeignKey("datasets.id"), nullable=False),
    Column("import_id", Integer, nullable=False),
    Column("post_id", UserText, nullable=False),
    Column("number", Integer, nullable=False),
    Column("content_key", Text, nullable=False, index=True),
    # None once the revision is erased.
    Column("copy_key", Text, index=True),
    Column("photo", Text),
    Column("text", UserText, nullable=False),
    UniqueConstraint("dataset_id", "post_id", "number"),
)
Index(
    "ix_revisions_photo",
    revisions.c.photo,
    sqlite_where=revisions.c.photo.is_not(None),
    postgresql_where=revisions.c.photo.is_not(None),
)
# One row for each version of a post. `added_in` and `removed_in` name imports: a row is visible
# while added_in <= its data set's head < removed_in.
posts = Table(
    "posts",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("dataset_id", ForeignKey("datasets.id"), nullable=False),
    Column("revision_id", ForeignKey("revisions.id"), nullable=False),
    # The id of the post's first revision: it orders posts and never changes.
    Column("position", RowId, nullable=False),
    Column("born", Integer, key="added_in", nullable=False),
    Column("died", Integer, key="removed_in", nullable=False),
    Column("has_photo", Boolean, nullable=False),
    # `split` differs from `given_split` where a dev split was drawn.
    Column("split", Text),
    Column("given_split", Text),
    Column("original_label", SmallInteger),
    # From `label` to `flagged`: the outcome of the label rules, kept in step with `decisions`.
    Column("label", SmallInteger),
    Column("reviews", Integer, nullable=False),
    Column("adjudicated", Boolean, nullable=False),
    Column("disputed", Boolean, nullable=False),
    Column("escalated", Boolean, nullable=False),
    Column("flagged", Boolean, nullable=False),
    Column("time", Moment),
    Column("meta", Json, nullable=False),
    Column("notes", Json, nullable=False),
    # Answers to the label scheme, as `label` and `original_label`.
    Column("answers", Json, nullable=False, server_default="{}"),
    Column("original_answers", Json, nullable=False, server_default="{}"),
    Column("thread", Text),
    Column("author", Text),
    Column("transcribed", Boolean, nullable=False, server_default=false()),
    # Both hold all that a count, a chart or a queue needs, so those never read the table.
    Index(
        "ix_posts_in_order",
        "dataset_id",
        "position",
        "added_in",
        "removed_in",
        "revision_id",
        "split",
        "label",
    ),
    Index(
        "ix_posts_by_revision",
        "revision_id",
        "dataset_id",
        "added_in",
        "removed_in",
        "split",
        "label",
        "reviews",
    ),
)
Index(
    "ix_posts_by_author",
    *posts.c["author", "label", "reviews"],
    sqlite_where=posts.c.author.is_not(None),
    postgresql_where=posts.c.author.is_not(None),
)
# Only revisions that have a near copy. A group's id is that of the revision that began it.
near_copies = Table(
    "near_copies",
    metadata,
    Column("revision_id", ForeignKey("revisions.id", ondelete="CASCADE"), primary_key=True),
    Column("group_id", RowId, nullable=False),
    Index("ix_near_copies_by_group", "group_id", "revision_id"),
)
# How a new post finds earlier ones to be compared with. A hash has few slots, so no search is long.
near_keys = Table(
    "near_keys",
    metadata,
    Column("hash", BigInteger, primary_key=True),
    Column("slot", SmallInteger, primary_key=True),
    Column("revision_id", ForeignKey("revisions.id", ondelete="CASCADE"), nullable=False, index=True),
    sqlite_with_rowid=False,
)
tombstones = Table(
    "tombstones",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("dataset_id", ForeignKey("datasets.id"), nullable=False),
    Column("post_id", UserText, nullable=False),
    Column("content_key", Text, nullable=False, index=True),
    Column("photo", Text, index=True),
    Column("purged_by", UserText, nullable=False),
    Column("reason", UserText, nullable=False),
    Column("purged_at", Moment, nullable=False),
    Index(None, "dataset_id", "post_id"),
)
# What happened to a post's labels with no decision. The feed numbers these together with the decisions.
post_changes = Table(
    "post_changes",
    metadata,
    Column("sequence", RowId, primary_key=True),
    Column("dataset_id", ForeignKey("datasets.id"), nullable=False),
    Column("post_id", UserText, nullable=False),
    Column("action", Text, nullable=False),
    # Set where an import makes the change. It counts once that import is published.
    Column("import_id", Integer),
    Column("received_at", Moment, nullable=False),
    Column("feed_number", RowId),
    Index("ix_post_changes_in_feed", "dataset_id", "feed_number", "sequence"),
)
# A fixed, ordered list of posts that is too long for a URL.
selections = Table(
    "selections",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("dataset_id", ForeignKey("datasets.id"), nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("created_at", Moment, nullable=False),
)
selected_posts = Table(
    "selected_posts",
    metadata,
    Column("selection_id", ForeignKey("selections.id"), primary_key=True),
    Column("position", RowId, primary_key=True),
    Column("rank", Integer, nullable=False),
    sqlite_with_rowid=False,
)
saved_filters = Table(
    "saved_filters",
    metadata,
    Column("dataset_id", ForeignKey("datasets.id"), primary_key=True),
    Column("name", UserText, primary_key=True),
    Column("filter", Json, nullable=False),
    Column("saved_at", Moment, nullable=False),
)
tags = Table(
    "tags",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False),
    Column("name", UserText, nullable=False),
    UniqueConstraint("dataset_id", "name"),
)
post_tags = Table(
    "post_tags",
    metadata,
    # The post's first revision, so that a tag stays when its text is corrected.
    Column("position", ForeignKey("revisions.id", ondelete="CASCADE"), primary_key=True),
    Column("tag_id", ForeignKey("tags.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("tagged_by", UserText, nullable=False),
    Column("tagged_at", Moment, nullable=False),
)
