"""Watched terms with their matches, and users' reports and appeals."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    row_id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    marks = ("texts_from", "texts_to", "photos_from", "photos_to")
    op.create_table(
        "watched_terms",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("dataset_id", sa.Integer(), _link("datasets"), nullable=False),
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("added_at", sa.DateTime(), nullable=False),
        *(sa.Column(name, row_id, nullable=False) for name in marks),
        sa.UniqueConstraint("dataset_id", "key", name="uq_watched_terms_dataset_id_key"),
    )
    op.create_table(
        "term_matches",
        sa.Column("revision_id", row_id, _link("revisions"), primary_key=True),
        sa.Column("term_id", sa.Integer(), _link("watched_terms"), primary_key=True),
        sa.Column("in_photo", sa.Boolean(), primary_key=True),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
    )
    op.create_index("ix_term_matches_term_id", "term_matches", ["term_id"])
    op.create_index("ix_term_matches_dataset_id_revision_id", "term_matches", ["dataset_id", "revision_id"])
    op.create_table(
        "complaints",
        sa.Column("id", row_id, primary_key=True),
        sa.Column("dataset_id", sa.Integer(), _link("datasets"), nullable=False),
        sa.Column("position", row_id, _link("revisions"), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("reference", sa.Text()),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("received_at", sa.DateTime(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("changed_by", sa.Text()),
        sa.UniqueConstraint("position", "kind", "key", name="uq_complaints_position_kind_key"),
    )
    op.create_index("ix_complaints_dataset_id_status", "complaints", ["dataset_id", "status"])
    op.create_index("ix_complaints_dataset_id_changed_by", "complaints", ["dataset_id", "changed_by"])


def _link(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
