"""The tables for people, their decisions and their queues."""

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    text,
)

from hateviz.database.columns import Json, Moment, RowId, UserText
from hateviz.database.tables.base import metadata
from hateviz.database.tables.posts import posts

decisions = Table(
    "decisions",
    metadata,
    Column("sequence", RowId, primary_key=True),
    Column("id", UserText, nullable=False),
    Column("dataset_id", ForeignKey("datasets.id"), nullable=False),
    Column("revision_id", ForeignKey("revisions.id"), nullable=False, index=True),
    # Set where the decision came in a file. It counts once that import is published.
    Column("import_id", Integer),
    Column("reviewer", UserText, nullable=False),
    Column("action", Text, nullable=False),
    Column("label", SmallInteger),
    Column("reason", UserText, nullable=False),
    Column("undoes", UserText),
    Column("queue", UserText, nullable=False),
    Column("guidelines_version", Integer),
    Column("seen_model", UserText),
    Column("seen_score", Double),
    Column("seen_label", Boolean, nullable=False),
    Column("made_at", Moment, nullable=False),
    Column("received_at", Moment, nullable=False),
    Column("answers", Json, nullable=False, server_default="{}"),
    Column("scheme_version", Integer),
    Column("left_open", Json, nullable=False, server_default="[]"),
    # Its place in its data set's feed, given when the feed is first read after it is committed.
    Column("feed_number", RowId),
    Index("ix_decisions_in_feed", "dataset_id", "feed_number", "sequence"),
    UniqueConstraint("dataset_id", "id"),
    Index(None, "dataset_id", "reviewer", "made_at"),
)
accounts = Table(
    "accounts",
    metadata,
    Column("name", UserText, primary_key=True),
    Column("role", Text, nullable=False),
    Column("password_hash", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
)
# Sign-ins and API tokens. Only a secret's SHA-256 is kept.
credentials = Table(
    "credentials",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("account", ForeignKey("accounts.name", ondelete="CASCADE"), nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("label", UserText, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("expires_at", Moment),
)
sign_in_attempts = Table(
    "sign_in_attempts",
    metadata,
    Column("id", Integer, primary_key=True),
    # A hash, because people sometimes type their password where the name goes.
    Column("name_digest", Text, nullable=False, index=True),
    Column("address", UserText, nullable=False, index=True),
    Column("made_at", Moment, nullable=False, index=True),
)
guidelines = Table(
    "guidelines",
    metadata,
    Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("text", UserText, nullable=False),
    Column("author", UserText, nullable=False),
    Column("written_at", Moment, nullable=False),
)
schemes = Table(
    "schemes",
    metadata,
    Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("questions", Json, nullable=False),
    Column("author", UserText, nullable=False),
    Column("written_at", Moment, nullable=False),
)
desk_settings = Table(
    "desk_settings",
    metadata,
    Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
    Column("settings", Json, nullable=False),
)
# Saved queues, and the settings of those built-in queues that have any.
queues = Table(
    "queues",
    metadata,
    Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("title", UserText, nullable=False),
    Column("filter", Text, nullable=False),
    Column("reviews", Integer, nullable=False),
    Column("share", Double, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("ordering", Text),
)
leases = Table(
    "leases",
    metadata,
    Column("revision_id", ForeignKey("revisions.id", ondelete="CASCADE"), primary_key=True),
    Column("reviewer", UserText, primary_key=True),
    Column("tab", Text, nullable=False, index=True),
    # The page's WebSocket. When that closes, the tab has probably closed too.
    Column("connection", Text, nullable=False),
    Column("expires_at", Moment, nullable=False),
)
# Plain SQL that both databases accept. SQLite uses a partial index only if a query repeats it word for word.
NEEDS_A_LEAD = text("(disputed OR escalated OR flagged)")
Index(
    "ix_posts_for_leads",
    posts.c.dataset_id,
    posts.c.position,
    sqlite_where=NEEDS_A_LEAD,
    postgresql_where=NEEDS_A_LEAD,
)
Index(
    "ix_posts_by_thread",
    *posts.c["thread", "time", "position"],
    sqlite_where=posts.c.thread.is_not(None),
    postgresql_where=posts.c.thread.is_not(None),
)
Index("ix_decisions_by_queue", decisions.c.dataset_id, decisions.c.queue, decisions.c.revision_id)
# A name has one spelling, of rank 0. Others date from when case told two people apart.
spellings = Table(
    "spellings",
    metadata,
    Column("name_key", UserText, primary_key=True),
    Column("rank", Integer, primary_key=True),
    Column("name", UserText, nullable=False),
)
# Adjudicated posts that the desk mixes in to measure reviewers.
checks = Table(
    "checks",
    metadata,
    Column("revision_id", ForeignKey("revisions.id", ondelete="CASCADE"), primary_key=True),
    Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False, index=True),
)
# A card does not say that it is a check, so this tells an answer to one from a vote.
served_checks = Table(
    "served_checks",
    metadata,
    Column("revision_id", ForeignKey("revisions.id", ondelete="CASCADE"), primary_key=True),
    Column("reviewer", UserText, primary_key=True),
    # The queue that the desk will name in its decision.
    Column("queue", UserText, nullable=False),
)
# They stay out of `decisions`, so nothing that reads labels or votes can meet one.
check_answers = Table(
    "check_answers",
    metadata,
    Column("id", UserText, primary_key=True),
    Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
    Column("revision_id", ForeignKey("revisions.id", ondelete="CASCADE"), nullable=False),
    Column("reviewer", UserText, nullable=False),
    Column("action", Text, nullable=False),
    Column("label", SmallInteger),
    Column("queue", UserText, nullable=False),
    Column("made_at", Moment, nullable=False),
    Column("undone", Boolean, nullable=False),
    Index(None, "revision_id", "reviewer"),
    Index(None, "dataset_id", "reviewer"),
)
