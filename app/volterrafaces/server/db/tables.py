"""The schema. The database is the service's whole state."""

from datetime import datetime
from typing import Annotated, Any

from sqlalchemy import JSON, ForeignKey, Index, String, UniqueConstraint, false, text
from sqlalchemy.orm import Mapped, mapped_column

from volterrafaces.server.db.columns import NEVER_REUSE_PK, Base, Created, Pk, PublicId

OfCollection = Annotated[int, mapped_column(ForeignKey("collections.pk", ondelete="CASCADE"))]
OfSubject = Annotated[int, mapped_column(ForeignKey("subjects.pk", ondelete="CASCADE"))]
OfFace = Annotated[int, mapped_column(ForeignKey("faces.pk", ondelete="CASCADE"))]
OfUnsorted = Annotated[int, mapped_column(ForeignKey("unsorted_faces.pk", ondelete="CASCADE"))]
OfModel = Annotated[int, mapped_column(ForeignKey("models.pk", ondelete="CASCADE"))]


class Collection(Base):
    """A gallery. Every write to it or to its rows locks this row first, which orders the writes."""

    __tablename__ = "collections"
    __table_args__ = NEVER_REUSE_PK

    pk: Mapped[Pk]
    id: Mapped[PublicId]
    name: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[Created]

    engine: Mapped[str]
    options: Mapped[dict[str, Any]]
    framing: Mapped[str]
    # Release 0.1.0 made a collection one of crops if its first image was small. That ends when it is empty.
    framing_inferred: Mapped[bool] = mapped_column(default=False)
    auto_train: Mapped[bool]
    false_match_rate: Mapped[float]
    # Null while no visits are kept.
    keep_visits_days: Mapped[float | None]
    # Nobody has chosen them, so they follow the networks' files until the first face. See `defaults`.
    engine_is_default: Mapped[bool] = mapped_column(default=False, server_default=false())
    rate_is_default: Mapped[bool] = mapped_column(default=False, server_default=false())

    # Null exactly when the collection has no faces.
    active_model_id: Mapped[str | None] = mapped_column(String(36))
    pinned: Mapped[bool] = mapped_column(default=False)
    last_version: Mapped[int] = mapped_column(default=0)
    # Rises each time the collection becomes empty, which voids a training in flight.
    epoch: Mapped[int] = mapped_column(default=0)
    # Rises with everything that a replica must follow.
    revision: Mapped[int] = mapped_column(default=0)
    # Counts what a training would learn from.
    changes: Mapped[int] = mapped_column(default=0)
    trained_changes: Mapped[int] = mapped_column(default=0)
    first_change_at: Mapped[datetime | None]
    last_change_at: Mapped[datetime | None]
    # No training starts by itself before this.
    rest_until: Mapped[Created]
    failures: Mapped[int] = mapped_column(default=0)
    last_error: Mapped[str | None]
    erased_at: Mapped[datetime | None]
    # New faces wait until then, or until the model that is catching up with them is active.
    enrollment_paused_until: Mapped[datetime | None]
    # Rows that only replaced models needed are still to be deleted.
    has_leftovers: Mapped[bool] = mapped_column(default=False, server_default=false())


class Subject(Base):
    __tablename__ = "subjects"
    __table_args__ = (
        UniqueConstraint("collection_pk", "id"),
        UniqueConstraint("collection_pk", "name"),
        Index(None, "collection_pk", "pk"),
        NEVER_REUSE_PK,
    )

    pk: Mapped[Pk]
    id: Mapped[PublicId]
    collection_pk: Mapped[OfCollection]
    name: Mapped[str]
    display_name: Mapped[str | None]
    # Both names without case or accents, since SQLite folds only ASCII.
    search_text: Mapped[str]
    enabled: Mapped[bool] = mapped_column(default=True)
    meta: Mapped[Any] = mapped_column("metadata", JSON, default=dict)
    created_at: Mapped[Created]


class FaceColumns:
    """What enrolled and unsorted faces both have."""

    pk: Mapped[Pk]
    id: Mapped[PublicId]
    collection_pk: Mapped[OfCollection]
    sha256: Mapped[str] = mapped_column(String(64))
    box: Mapped[list[int]]
    # Null for an image that was taken whole.
    detector: Mapped[str | None]
    reference: Mapped[str | None]
    meta: Mapped[Any] = mapped_column("metadata", JSON, default=dict, server_default="{}")
    created_at: Mapped[Created]


class Face(FaceColumns, Base):
    __tablename__ = "faces"
    __table_args__ = (
        UniqueConstraint("collection_pk", "id"),
        Index(None, "collection_pk", "sha256"),
        Index(None, "collection_pk", "reference"),
        Index(None, "collection_pk", "pk"),
        Index(None, "subject_pk", "pk"),
        NEVER_REUSE_PK,
    )

    subject_pk: Mapped[OfSubject]


class FacePixels(Base):
    """The stored face, apart from `faces` so that listing and joining stay light."""

    __tablename__ = "face_pixels"

    face_pk: Mapped[OfFace] = mapped_column(primary_key=True)
    alignment: Mapped[list[float] | None]
    png: Mapped[bytes]


class PreparedFace(Base):
    """A cache of what an engine makes of a stored face."""

    __tablename__ = "prepared_faces"

    face_pk: Mapped[OfFace] = mapped_column(primary_key=True)
    preparation: Mapped[str] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class UnsortedFace(FaceColumns, Base):
    """A face with no name. It is apart from `faces`, so that no answer or training can see it."""

    __tablename__ = "unsorted_faces"
    __table_args__ = (
        UniqueConstraint("collection_pk", "id"),
        Index(None, "collection_pk", "sha256"),
        Index(None, "collection_pk", "reference"),
        Index(None, "collection_pk", "pk"),
        NEVER_REUSE_PK,
    )

    expires_at: Mapped[datetime | None] = mapped_column(index=True)
    # What it is grouped by. It is made anew when the collection's engine has another key.
    signature: Mapped[bytes | None]
    signature_key: Mapped[str | None]
    # Shared by the faces of a group. Null until the groups are next asked for.
    group_label: Mapped[int | None]


class UnsortedPixels(Base):
    __tablename__ = "unsorted_pixels"

    face_pk: Mapped[OfUnsorted] = mapped_column(primary_key=True)
    alignment: Mapped[list[float] | None]
    png: Mapped[bytes]


class UnsortedFeature(Base):
    """As `PreparedFace`, so that naming a face does not run the network again."""

    __tablename__ = "unsorted_features"

    face_pk: Mapped[OfUnsorted] = mapped_column(primary_key=True)
    preparation: Mapped[str] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class DismissedFace(Base):
    """Where a face was that nobody wants, so that its photo does not bring it back."""

    __tablename__ = "dismissed_faces"
    __table_args__ = (Index(None, "collection_pk", "sha256"),)

    pk: Mapped[Pk]
    collection_pk: Mapped[OfCollection]
    sha256: Mapped[str] = mapped_column(String(64))
    box: Mapped[list[int]]


class LoggedVisit(Base):
    """It goes with its subject. Its face is among the unsorted, until that is named or erased."""

    __tablename__ = "visits"
    __table_args__ = (
        Index(None, "collection_pk", "pk"),
        Index(None, "collection_pk", "ended_at"),
        NEVER_REUSE_PK,
    )

    pk: Mapped[Pk]
    id: Mapped[PublicId]
    collection_pk: Mapped[OfCollection]
    subject_pk: Mapped[int | None] = mapped_column(ForeignKey("subjects.pk", ondelete="CASCADE"), index=True)
    unsorted_pk: Mapped[int | None] = mapped_column(
        ForeignKey("unsorted_faces.pk", ondelete="SET NULL"), index=True
    )
    decision: Mapped[str]
    score: Mapped[float]
    started_at: Mapped[datetime]
    ended_at: Mapped[datetime]


class ModelVersion(Base):
    __tablename__ = "models"
    __table_args__ = (UniqueConstraint("collection_pk", "version"), NEVER_REUSE_PK)

    pk: Mapped[Pk]
    id: Mapped[PublicId] = mapped_column(unique=True)
    collection_pk: Mapped[OfCollection]
    # Null while the model is being written or deleted, and 0 for the starter of a new gallery.
    version: Mapped[int | None]
    engine: Mapped[str]
    options: Mapped[dict[str, Any]]
    framing: Mapped[str]
    pipeline: Mapped[int]
    preparation: Mapped[str]
    # False if the kernels are the engine's built-in ones.
    learned: Mapped[bool]
    # Trained in place of the collection's engine by a worker without the networks.
    provisional: Mapped[bool] = mapped_column(default=False, server_default=false())
    # The collection's `changes` when the faces were read.
    changes: Mapped[int]
    known_subjects: Mapped[list[int] | None]
    report: Mapped[dict[str, Any] | None]
    created_at: Mapped[Created]


class ModelArray(Base):
    """One piece of a named array: kernels, bases or calibration."""

    __tablename__ = "model_arrays"

    model_pk: Mapped[OfModel] = mapped_column(primary_key=True)
    section: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    piece: Mapped[int] = mapped_column(primary_key=True)
    dtype: Mapped[str]
    shape: Mapped[list[int]]
    data: Mapped[bytes]


class Vector(Base):
    """A face's projected patches. Every live face has one in the active model."""

    __tablename__ = "vectors"
    __table_args__ = (
        Index(None, "model_pk", "face_pk"),
        Index(
            "ix_vectors_provisional",
            "model_pk",
            sqlite_where=text("provisional = 1"),
            postgresql_where=text("provisional"),
        ),
    )

    face_pk: Mapped[OfFace] = mapped_column(primary_key=True)
    model_pk: Mapped[OfModel] = mapped_column(primary_key=True)
    data: Mapped[bytes]
    # Made by a process without the networks, so a worker that has them makes it again.
    provisional: Mapped[bool] = mapped_column(default=False, server_default=false())


class Change(Base):
    """A face that replicas must look at again. It may be gone, so there is no foreign key."""

    __tablename__ = "changes"

    collection_pk: Mapped[OfCollection] = mapped_column(primary_key=True)
    revision: Mapped[int] = mapped_column(primary_key=True)
    face_pk: Mapped[int] = mapped_column(primary_key=True)


def _one_per_collection(status: str) -> Index:
    where = text(f"status = '{status}'")
    return Index(
        f"uq_trainings_{status}", "collection_pk", unique=True, sqlite_where=where, postgresql_where=where
    )


class Training(Base):
    __tablename__ = "trainings"
    __table_args__ = (
        Index(None, "collection_pk", "pk"),
        Index(None, "status"),
        _one_per_collection("queued"),
        _one_per_collection("running"),
        NEVER_REUSE_PK,
    )

    pk: Mapped[Pk]
    id: Mapped[PublicId] = mapped_column(unique=True)
    collection_pk: Mapped[OfCollection]
    status: Mapped[str] = mapped_column(default="queued")
    reason: Mapped[str]
    progress: Mapped[float] = mapped_column(default=0.0)
    # The fencing token: only the worker that holds the latest attempt may write.
    attempt: Mapped[int] = mapped_column(default=0)
    crashes: Mapped[int] = mapped_column(default=0)
    # When a queued job may start, or when a running one's lease ends.
    due_at: Mapped[Created]
    model_version: Mapped[int | None]
    error: Mapped[str | None]
    created_at: Mapped[Created]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]


class Finding(Base):
    """A result of the gallery check. It goes with the face or subject that it is about."""

    __tablename__ = "findings"

    pk: Mapped[Pk]
    collection_pk: Mapped[OfCollection] = mapped_column(index=True)
    kind: Mapped[str]
    strength: Mapped[float]
    subject_pk: Mapped[OfSubject] = mapped_column(index=True)
    face_pk: Mapped[int | None] = mapped_column(ForeignKey("faces.pk", ondelete="CASCADE"), index=True)
    other_subject_pk: Mapped[int | None] = mapped_column(
        ForeignKey("subjects.pk", ondelete="CASCADE"), index=True
    )
    # Such a row outlives trainings, and keeps its finding from coming back.
    dismissed: Mapped[bool] = mapped_column(default=False, server_default=false())


class Erasure(Base):
    """A deletion that is not complete. The row goes when no model and no free page remembers it."""

    __tablename__ = "erasures"
    __table_args__ = NEVER_REUSE_PK

    pk: Mapped[Pk]
    collection_pk: Mapped[int | None] = mapped_column(
        ForeignKey("collections.pk", ondelete="SET NULL"), index=True
    )
    # Models of fewer `changes` than this knew what was deleted. Null once they are all dropped.
    change: Mapped[int | None]


class ApiKey(Base):
    __tablename__ = "api_keys"
    __table_args__ = NEVER_REUSE_PK

    pk: Mapped[Pk]
    id: Mapped[PublicId] = mapped_column(unique=True)
    sha256: Mapped[str] = mapped_column(String(64), unique=True)
    role: Mapped[str]
    label: Mapped[str | None]
    collection_pk: Mapped[int | None] = mapped_column(ForeignKey("collections.pk", ondelete="CASCADE"))
    created_at: Mapped[Created]


class AuditEntry(Base):
    """Which key changed what. People appear by id only, so that it can outlive an erasure."""

    __tablename__ = "audit_entries"
    __table_args__ = NEVER_REUSE_PK

    pk: Mapped[Pk]
    at: Mapped[Created]
    key_id: Mapped[str]
    key_label: Mapped[str | None]
    action: Mapped[str]
    collection_id: Mapped[str | None] = mapped_column(String(36))
    target_id: Mapped[str] = mapped_column(String(36))
    target_label: Mapped[str | None]
