"""Everyday faces"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)
# SQLite makes a table anew to alter it, and must be told this again.
NEVER_REUSE_PK = {"sqlite_autoincrement": True}


def upgrade() -> None:
    _settle_framings()
    _extend_faces()


def _settle_framings() -> None:
    """A collection holds photos unless crops were asked for, or are stored in it."""
    op.execute(
        "UPDATE collections SET framing = 'photos', framing_inferred = false "
        "WHERE framing IS NULL OR framing = 'photos' OR (framing_inferred AND active_model_id IS NULL)"
    )
    with op.batch_alter_table("collections", table_kwargs=NEVER_REUSE_PK) as table:
        table.alter_column("framing", existing_type=sa.Text(), nullable=False)


def _extend_faces() -> None:
    with op.batch_alter_table("faces", table_kwargs=NEVER_REUSE_PK) as table:
        table.add_column(sa.Column("detector", sa.Text()))
        table.drop_constraint("uq_faces_collection_pk_sha256", type_="unique")
        table.create_index("ix_faces_collection_pk_sha256", ["collection_pk", "sha256"])
    op.execute(
        "UPDATE faces SET detector = 'hog' "
        "WHERE collection_pk IN (SELECT pk FROM collections WHERE framing = 'photos')"
    )
