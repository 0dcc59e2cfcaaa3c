"""Groups of near copies, and the key that an author's posts share."""

import sqlalchemy as sa
from alembic import op

from hateviz.core.context import author_key
from hateviz.database.columns import Json

revision = "0015"
down_revision = "0014"

_BATCH = 5000


def upgrade() -> None:
    row_id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "near_copies",
        sa.Column("revision_id", row_id, sa.ForeignKey("revisions.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("group_id", row_id, nullable=False),
    )
    op.create_index("ix_near_copies_by_group", "near_copies", ["group_id", "revision_id"])
    op.create_table(
        "near_keys",
        sa.Column("hash", sa.BigInteger(), primary_key=True),
        sa.Column("slot", sa.SmallInteger(), primary_key=True),
        sa.Column("revision_id", row_id, sa.ForeignKey("revisions.id", ondelete="CASCADE"), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_near_keys_revision_id", "near_keys", ["revision_id"])
    # Grouping needs the photos' files, so the workspace does it when it opens.
    op.execute(
        "INSERT INTO settings (key, value) SELECT 'ungrouped', '[0,' || CAST(id AS TEXT) || ']' "
        "FROM revisions ORDER BY id DESC LIMIT 1"
    )

    op.add_column("posts", sa.Column("author", sa.Text()))
    posts = sa.table("posts", sa.column("id"), sa.column("author"), sa.column("meta", Json))
    waiting = sa.select(posts.c.id, posts.c.meta).order_by(posts.c.id).limit(_BATCH)
    fill = posts.update().where(posts.c.id == sa.bindparam("row")).values(author=sa.bindparam("key"))
    connection, last = op.get_bind(), 0
    while rows := connection.execute(waiting.where(posts.c.id > last)).all():
        if keyed := [{"row": row.id, "key": key} for row in rows if (key := author_key(row.meta))]:
            connection.execute(fill, keyed)
        last = rows[-1].id
    named = sa.text("author IS NOT NULL")
    op.create_index(
        "ix_posts_by_author",
        "posts",
        ["author", "label", "reviews"],
        sqlite_where=named,
        postgresql_where=named,
    )
