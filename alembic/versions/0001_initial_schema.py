"""Initial schema"""

from datetime import UTC, datetime
from uuid import uuid4

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "audit_entries",
        sa.Column("pk", INT, nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.Column("key_id", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("collection_id", sa.String(length=36), nullable=True),
        sa.Column("target_id", sa.String(length=36), nullable=False),
        sa.PrimaryKeyConstraint("pk", name="pk_audit_entries"),
        sqlite_autoincrement=True,
    )
    collections = op.create_table(
        "collections",
        sa.Column("pk", INT, nullable=False),
        sa.Column("id", sa.String(length=36), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("engine", sa.Text(), nullable=False),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("framing", sa.Text(), nullable=True),
        sa.Column("framing_inferred", sa.Boolean(), nullable=False),
        sa.Column("auto_train", sa.Boolean(), nullable=False),
        sa.Column("false_match_rate", sa.Double(), nullable=False),
        sa.Column("active_model_id", sa.String(length=36), nullable=True),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("last_version", INT, nullable=False),
        sa.Column("epoch", INT, nullable=False),
        sa.Column("revision", INT, nullable=False),
        sa.Column("changes", INT, nullable=False),
        sa.Column("trained_changes", INT, nullable=False),
        sa.Column("first_change_at", TIME, nullable=True),
        sa.Column("last_change_at", TIME, nullable=True),
        sa.Column("rest_until", TIME, nullable=False),
        sa.Column("failures", INT, nullable=False),
        sa.Column("last_error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("pk", name="pk_collections"),
        sa.UniqueConstraint("name", name="uq_collections_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "api_keys",
        sa.Column("pk", INT, nullable=False),
        sa.Column("id", sa.String(length=36), nullable=False),
        sa.Column("sha256", sa.String(length=64), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=True),
        sa.Column("collection_pk", INT, nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_pk"], ["collections.pk"], name="fk_api_keys_collection_pk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("pk", name="pk_api_keys"),
        sa.UniqueConstraint("id", name="uq_api_keys_id"),
        sa.UniqueConstraint("sha256", name="uq_api_keys_sha256"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "changes",
        sa.Column("collection_pk", INT, nullable=False),
        sa.Column("revision", INT, nullable=False),
        sa.Column("face_pk", INT, nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_pk"], ["collections.pk"], name="fk_changes_collection_pk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("collection_pk", "revision", "face_pk", name="pk_changes"),
    )
    op.create_table(
        "erasures",
        sa.Column("pk", INT, nullable=False),
        sa.Column("collection_pk", INT, nullable=True),
        sa.Column("change", INT, nullable=True),
        sa.ForeignKeyConstraint(
            ["collection_pk"], ["collections.pk"], name="fk_erasures_collection_pk", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("pk", name="pk_erasures"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_erasures_collection_pk", "erasures", ["collection_pk"])

    op.create_table(
        "models",
        sa.Column("pk", INT, nullable=False),
        sa.Column("id", sa.String(length=36), nullable=False),
        sa.Column("collection_pk", INT, nullable=False),
        sa.Column("version", INT, nullable=True),
        sa.Column("engine", sa.Text(), nullable=False),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("framing", sa.Text(), nullable=False),
        sa.Column("pipeline", INT, nullable=False),
        sa.Column("preparation", sa.Text(), nullable=False),
        sa.Column("learned", sa.Boolean(), nullable=False),
        sa.Column("changes", INT, nullable=False),
        sa.Column("known_subjects", sa.JSON(), nullable=True),
        sa.Column("report", sa.JSON(), nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_pk"], ["collections.pk"], name="fk_models_collection_pk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("pk", name="pk_models"),
        sa.UniqueConstraint("collection_pk", "version", name="uq_models_collection_pk_version"),
        sa.UniqueConstraint("id", name="uq_models_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "subjects",
        sa.Column("pk", INT, nullable=False),
        sa.Column("id", sa.String(length=36), nullable=False),
        sa.Column("collection_pk", INT, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("display_name", sa.Text(), nullable=True),
        sa.Column("search_text", sa.Text(), nullable=False),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("metadata", sa.JSON(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_pk"], ["collections.pk"], name="fk_subjects_collection_pk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("pk", name="pk_subjects"),
        sa.UniqueConstraint("collection_pk", "id", name="uq_subjects_collection_pk_id"),
        sa.UniqueConstraint("collection_pk", "name", name="uq_subjects_collection_pk_name"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_subjects_collection_pk_pk", "subjects", ["collection_pk", "pk"])

    op.create_table(
        "trainings",
        sa.Column("pk", INT, nullable=False),
        sa.Column("id", sa.String(length=36), nullable=False),
        sa.Column("collection_pk", INT, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("attempt", INT, nullable=False),
        sa.Column("crashes", INT, nullable=False),
        sa.Column("due_at", TIME, nullable=False),
        sa.Column("model_version", INT, nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("started_at", TIME, nullable=True),
        sa.Column("finished_at", TIME, nullable=True),
        sa.ForeignKeyConstraint(
            ["collection_pk"], ["collections.pk"], name="fk_trainings_collection_pk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("pk", name="pk_trainings"),
        sa.UniqueConstraint("id", name="uq_trainings_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_trainings_collection_pk_pk", "trainings", ["collection_pk", "pk"])
    op.create_index("ix_trainings_status", "trainings", ["status"])
    op.create_index(
        "uq_trainings_queued",
        "trainings",
        ["collection_pk"],
        unique=True,
        sqlite_where=sa.text("status = 'queued'"),
        postgresql_where=sa.text("status = 'queued'"),
    )
    op.create_index(
        "uq_trainings_running",
        "trainings",
        ["collection_pk"],
        unique=True,
        sqlite_where=sa.text("status = 'running'"),
        postgresql_where=sa.text("status = 'running'"),
    )

    op.create_table(
        "faces",
        sa.Column("pk", INT, nullable=False),
        sa.Column("id", sa.String(length=36), nullable=False),
        sa.Column("collection_pk", INT, nullable=False),
        sa.Column("subject_pk", INT, nullable=False),
        sa.Column("sha256", sa.String(length=64), nullable=False),
        sa.Column("box", sa.JSON(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_pk"], ["collections.pk"], name="fk_faces_collection_pk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["subject_pk"], ["subjects.pk"], name="fk_faces_subject_pk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("pk", name="pk_faces"),
        sa.UniqueConstraint("collection_pk", "id", name="uq_faces_collection_pk_id"),
        sa.UniqueConstraint("collection_pk", "sha256", name="uq_faces_collection_pk_sha256"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_faces_collection_pk_pk", "faces", ["collection_pk", "pk"])
    op.create_index("ix_faces_subject_pk_pk", "faces", ["subject_pk", "pk"])

    op.create_table(
        "model_arrays",
        sa.Column("model_pk", INT, nullable=False),
        sa.Column("section", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("piece", INT, nullable=False),
        sa.Column("dtype", sa.Text(), nullable=False),
        sa.Column("shape", sa.JSON(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["model_pk"], ["models.pk"], name="fk_model_arrays_model_pk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("model_pk", "section", "name", "piece", name="pk_model_arrays"),
    )
    op.create_table(
        "face_pixels",
        sa.Column("face_pk", INT, nullable=False),
        sa.Column("alignment", sa.JSON(), nullable=True),
        sa.Column("png", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["face_pk"], ["faces.pk"], name="fk_face_pixels_face_pk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("face_pk", name="pk_face_pixels"),
    )
    op.create_table(
        "findings",
        sa.Column("pk", INT, nullable=False),
        sa.Column("collection_pk", INT, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("strength", sa.Double(), nullable=False),
        sa.Column("subject_pk", INT, nullable=False),
        sa.Column("face_pk", INT, nullable=True),
        sa.Column("other_subject_pk", INT, nullable=True),
        sa.ForeignKeyConstraint(
            ["collection_pk"], ["collections.pk"], name="fk_findings_collection_pk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["face_pk"], ["faces.pk"], name="fk_findings_face_pk", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["other_subject_pk"], ["subjects.pk"], name="fk_findings_other_subject_pk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["subject_pk"], ["subjects.pk"], name="fk_findings_subject_pk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("pk", name="pk_findings"),
    )
    op.create_index("ix_findings_collection_pk", "findings", ["collection_pk"])
    op.create_index("ix_findings_face_pk", "findings", ["face_pk"])
    op.create_index("ix_findings_other_subject_pk", "findings", ["other_subject_pk"])
    op.create_index("ix_findings_subject_pk", "findings", ["subject_pk"])

    op.create_table(
        "prepared_faces",
        sa.Column("face_pk", INT, nullable=False),
        sa.Column("preparation", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["face_pk"], ["faces.pk"], name="fk_prepared_faces_face_pk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("face_pk", "preparation", name="pk_prepared_faces"),
    )
    op.create_table(
        "vectors",
        sa.Column("face_pk", INT, nullable=False),
        sa.Column("model_pk", INT, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["face_pk"], ["faces.pk"], name="fk_vectors_face_pk", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["model_pk"], ["models.pk"], name="fk_vectors_model_pk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("face_pk", "model_pk", name="pk_vectors"),
    )
    op.create_index("ix_vectors_model_pk_face_pk", "vectors", ["model_pk", "face_pk"])

    now = datetime.now(UTC)
    default = {"id": str(uuid4()), "name": "default", "created_at": now, "rest_until": now}
    default |= {"engine": "volterra", "options": {}, "auto_train": True, "false_match_rate": 0.01}
    default |= {"framing_inferred": False, "pinned": False}
    default |= dict.fromkeys(
        ["last_version", "epoch", "revision", "changes", "trained_changes", "failures"], 0
    )
    op.bulk_insert(collections, [default])
