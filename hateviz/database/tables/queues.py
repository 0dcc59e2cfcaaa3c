"""The tables behind two queues: watched terms with their matches, and users' reports and appeals."""

from sqlalchemy import Boolean, Column, ForeignKey, Index, Integer, Table, Text, UniqueConstraint

from hateviz.database.columns import Moment, RowId, UserText
from hateviz.database.tables.base import metadata

watched_terms = Table(
    "watched_terms",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False),
    Column("term", UserText, nullable=False),
    # The same for every spelling of the term.
    Column("key", UserText, nullable=False),
    Column("added_at", Moment, nullable=False),
    # The ids of the revisions whose texts, and whose photos, have been searched. A start of 0 is all before.
    Column("texts_from", RowId, nullable=False),
    Column("texts_to", RowId, nullable=False),
    Column("photos_from", RowId, nullable=False),
    Column("photos_to", RowId, nullable=False),
    UniqueConstraint("dataset_id", "key"),
)
term_matches = Table(
    "term_matches",
    metadata,
    Column("revision_id", ForeignKey("revisions.id", ondelete="CASCADE"), primary_key=True),
    Column("term_id", ForeignKey("watched_terms.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("in_photo", Boolean, primary_key=True),
    Column("dataset_id", Integer, nullable=False),
    Index(None, "dataset_id", "revision_id"),
)
complaints = Table(
    "complaints",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False),
    # The post's first revision, so that a complaint stays when the post is edited.
    Column("position", ForeignKey("revisions.id", ondelete="CASCADE"), nullable=False),
    Column("kind", Text, nullable=False),
    # The same for every retry.
    Column("key", Text, nullable=False),
    Column("reference", UserText),
    Column("reason", UserText, nullable=False),
    Column("received_at", Moment, nullable=False),
    Column("status", Text, nullable=False),
    # The id of the decision that last changed the status. Its entry in the feed tells of that.
    Column("changed_by", UserText),
    UniqueConstraint("position", "kind", "key"),
    Index(None, "dataset_id", "status"),
    Index(None, "dataset_id", "changed_by"),
)
