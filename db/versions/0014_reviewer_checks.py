"""Posts that check reviewers, who was served them, and the answers."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    row_id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

    def of(table: str) -> sa.ForeignKey:
        return sa.ForeignKey(f"{table}.id", ondelete="CASCADE")

    op.create_table(
        "checks",
        sa.Column("revision_id", row_id, of("revisions"), primary_key=True, autoincrement=False),
        sa.Column("dataset_id", sa.Integer(), of("datasets"), nullable=False),
    )
    op.create_index("ix_checks_dataset_id", "checks", ["dataset_id"])
    op.create_table(
        "served_checks",
        sa.Column("revision_id", row_id, of("revisions"), primary_key=True),
        sa.Column("reviewer", sa.Text(), primary_key=True),
        sa.Column("queue", sa.Text(), nullable=False),
    )
    op.create_table(
        "check_answers",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("dataset_id", sa.Integer(), of("datasets"), primary_key=True),
        sa.Column("revision_id", row_id, of("revisions"), nullable=False),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("label", sa.SmallInteger()),
        sa.Column("queue", sa.Text(), nullable=False),
        sa.Column("made_at", sa.DateTime(), nullable=False),
        sa.Column("undone", sa.Boolean(), nullable=False),
    )
    op.create_index("ix_check_answers_revision_id_reviewer", "check_answers", ["revision_id", "reviewer"])
    op.create_index("ix_check_answers_dataset_id_reviewer", "check_answers", ["dataset_id", "reviewer"])
