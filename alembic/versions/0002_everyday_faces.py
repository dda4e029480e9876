"""Everyday faces"""

import sqlalchemy as sa
from alembic import op

from volterrafaces.schemas.fields import search_text

revision = "0002"
down_revision = "0001"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)
# SQLite makes a table anew to alter it, and must be told this again.
NEVER_REUSE_PK = {"sqlite_autoincrement": True}


def upgrade() -> None:
    _settle_framings()
    _extend_faces()
    _add_unsorted_faces()
    _add_visits()
    _track_activations()
    _follow_the_networks()
    _retrain_released_models()
    _label_audit_entries()
    op.add_column("findings", sa.Column("dismissed", sa.Boolean(), nullable=False, server_default=sa.false()))
    _rewrite_search_text()
    op.add_column("collections", sa.Column("erased_at", TIME))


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
        table.add_column(sa.Column("reference", sa.Text()))
        table.add_column(sa.Column("metadata", sa.JSON(), nullable=False, server_default="{}"))
        table.create_index("ix_faces_collection_pk_reference", ["collection_pk", "reference"])
        table.drop_constraint("uq_faces_collection_pk_sha256", type_="unique")
        table.create_index("ix_faces_collection_pk_sha256", ["collection_pk", "sha256"])
    op.execute(
        "UPDATE faces SET detector = 'hog' "
        "WHERE collection_pk IN (SELECT pk FROM collections WHERE framing = 'photos')"
    )


def _owned_by(column: str, table: str, **options: bool) -> sa.Column:
    return sa.Column(column, INT, sa.ForeignKey(f"{table}.pk", ondelete="CASCADE"), nullable=False, **options)


def _place_columns() -> list[sa.Column]:
    return [
        sa.Column("pk", INT, primary_key=True),
        _owned_by("collection_pk", "collections"),
        sa.Column("sha256", sa.String(64), nullable=False),
        sa.Column("box", sa.JSON(), nullable=False),
    ]


def _add_unsorted_faces() -> None:
    op.create_table(
        "unsorted_faces",
        *_place_columns(),
        sa.Column("id", sa.String(36), nullable=False),
        sa.Column("detector", sa.Text()),
        sa.Column("reference", sa.Text()),
        sa.Column("metadata", sa.JSON(), nullable=False, server_default="{}"),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("expires_at", TIME, index=True),
        sa.Column("signature", sa.LargeBinary()),
        sa.Column("signature_key", sa.Text()),
        sa.Column("group_label", INT),
        sa.UniqueConstraint("collection_pk", "id"),
        *(sa.Index(None, "collection_pk", column) for column in ("sha256", "reference", "pk")),
        **NEVER_REUSE_PK,
    )
    op.create_table(
        "unsorted_pixels",
        _owned_by("face_pk", "unsorted_faces", primary_key=True),
        sa.Column("alignment", sa.JSON()),
        sa.Column("png", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "unsorted_features",
        _owned_by("face_pk", "unsorted_faces", primary_key=True),
        sa.Column("preparation", sa.Text(), primary_key=True),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    op.create_table("dismissed_faces", *_place_columns(), sa.Index(None, "collection_pk", "sha256"))


def _add_visits() -> None:
    op.add_column("collections", sa.Column("keep_visits_days", sa.Double()))
    op.create_table(
        "visits",
        sa.Column("pk", INT, primary_key=True),
        sa.Column("id", sa.String(36), nullable=False),
        _owned_by("collection_pk", "collections"),
        sa.Column("subject_pk", INT, sa.ForeignKey("subjects.pk", ondelete="CASCADE"), index=True),
        sa.Column("unsorted_pk", INT, sa.ForeignKey("unsorted_faces.pk", ondelete="SET NULL"), index=True),
        sa.Column("decision", sa.Text(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("started_at", TIME, nullable=False),
        sa.Column("ended_at", TIME, nullable=False),
        *(sa.Index(None, "collection_pk", column) for column in ("pk", "ended_at")),
        **NEVER_REUSE_PK,
    )


def _track_activations() -> None:
    op.add_column("collections", sa.Column("enrollment_paused_until", TIME))
    op.add_column(
        "collections", sa.Column("has_leftovers", sa.Boolean(), nullable=False, server_default=sa.false())
    )


def _follow_the_networks() -> None:
    """Only the first collection, `default`, follows the default engine, and only if it is untouched."""
    for table, column in (
        ("collections", "engine_is_default"),
        ("collections", "rate_is_default"),
        ("models", "provisional"),
        ("vectors", "provisional"),
    ):
        op.add_column(table, sa.Column(column, sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_index(
        "ix_vectors_provisional",
        "vectors",
        ["model_pk"],
        sqlite_where=sa.text("provisional = 1"),
        postgresql_where=sa.text("provisional"),
    )
    op.execute(
        "UPDATE collections SET engine_is_default = true, rate_is_default = (false_match_rate = 0.01) "
        "WHERE pk = 1 AND name = 'default' AND engine = 'volterra' AND changes = 0"
    )


def _retrain_released_models() -> None:
    """Their thresholds were measured on other scores. As a change, this respects a pin and `auto_train`."""
    op.execute(
        "UPDATE collections SET changes = changes + 1 "
        "WHERE active_model_id IN (SELECT id FROM models WHERE version > 0)"
    )


def _label_audit_entries() -> None:
    for column, id in (("key_label", "key_id"), ("target_label", "target_id")):
        op.add_column("audit_entries", sa.Column(column, sa.Text()))
        op.execute(
            f"UPDATE audit_entries SET {column} = (SELECT label FROM api_keys WHERE id = audit_entries.{id})"
        )


def _rewrite_search_text() -> None:
    connection = op.get_bind()
    subjects = connection.execute(sa.text("SELECT pk, name, display_name FROM subjects"))
    if rows := [{"pk": pk, "text": search_text(*names)} for pk, *names in subjects]:
        connection.execute(sa.text("UPDATE subjects SET search_text = :text WHERE pk = :pk"), rows)
