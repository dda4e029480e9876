"""A collection's unsorted faces, with signatures and groups that are brought up to date when asked for.

Both are stored, so that every replica lists the same groups, and a restart loses no work.
"""

import time
from dataclasses import dataclass

import numpy as np
from sqlalchemy import bindparam, delete, insert, select, update

from volterrafaces.core.types import Floats, Ints
from volterrafaces.errors import UnavailableError
from volterrafaces.networks.loading import require_networks
from volterrafaces.recognizer import Recognizer
from volterrafaces.server.db.columns import AnySelect
from volterrafaces.server.db.lookup import CollectionRef, find_collection
from volterrafaces.server.db.stored_faces import UNSORTED, stored_batches
from volterrafaces.server.db.tables import UnsortedFace, UnsortedFeature
from volterrafaces.server.services.context import Context
from volterrafaces.sorting.grouping import Grouping

# A request gives up after this much work, before a proxy would. The next goes on from there.
_SECONDS = 45
_ROWS_A_FETCH = 2000
_NO_GROUP = -1

_UPDATE = update(UnsortedFace).where(UnsortedFace.pk == bindparam("face"))


@dataclass(frozen=True)
class SignedFaces:
    """Oldest first. A face that is not grouped yet has the label `_NO_GROUP`."""

    pks: Ints
    ids: list[str]
    labels: Ints
    signatures: Floats


def signed_faces(ctx: Context, ref: CollectionRef, recognizer: Recognizer) -> SignedFaces:
    with ctx.sorting.turn(ref.pk or 0):
        return _signed(ctx, ref, recognizer, time.monotonic() + _SECONDS)


def grouped_faces(ctx: Context, ref: CollectionRef, recognizer: Recognizer) -> tuple[SignedFaces, Grouping]:
    deadline = time.monotonic() + _SECONDS
    with ctx.sorting.turn(ref.pk or 0):
        faces = _signed(ctx, ref, recognizer, deadline)
        waiting = faces.labels == _NO_GROUP
        grouping = Grouping(faces.signatures, np.where(waiting, faces.pks, faces.labels))
        for rows in grouping.place(np.flatnonzero(waiting), recognizer.signer.threshold(len(waiting))):
            waiting[rows] = False
            if time.monotonic() > deadline:
                break
        _keep_labels(ctx, ref, recognizer.signer.key, faces, np.where(waiting, _NO_GROUP, grouping.labels))
    if waiting.any():
        raise _unfinished(int(waiting.sum()))
    return faces, grouping


def _unfinished(left: int) -> UnavailableError:
    return UnavailableError(
        "grouping_unfinished", f"{left:,} unsorted faces are still to be read. Ask again: the work is kept."
    )


def _signed(ctx: Context, ref: CollectionRef, recognizer: Recognizer, deadline: float) -> SignedFaces:
    while True:
        faces, unsigned = _read(ctx, ref, recognizer)
        if (unsigned or faces.ids) and recognizer.store.warning:
            # The patches would undo the network's groups, and an erasure would miss most of a person's faces.
            require_networks(recognizer.store.models_dir)
        if not unsigned:
            return faces
        _sign(ctx, ref, recognizer, unsigned, deadline)


def _read(ctx: Context, ref: CollectionRef, recognizer: Recognizer) -> tuple[SignedFaces, list[int]]:
    """Also the faces that have no signature, or that of another engine or release."""
    signer, table = recognizer.signer, UnsortedFace
    query: AnySelect = select(table.pk, table.id, table.group_label, table.signature_key, table.signature)
    pks, ids, labels, unsigned, data = [], [], [], [], bytearray()
    with ctx.db.read() as session:
        query = query.where(table.collection_pk == find_collection(session, ref).pk).order_by(table.pk)
        rows = session.connection().execute(query.execution_options(yield_per=_ROWS_A_FETCH))
        for pk, id, label, key, signature in rows:
            if key != signer.key:
                unsigned.append(pk)
                continue
            pks.append(pk)
            ids.append(id)
            labels.append(label or _NO_GROUP)
            data += signature
    signatures = np.frombuffer(data, np.float16).reshape(-1, signer.size)
    return SignedFaces(np.array(pks, np.int64), ids, np.array(labels, np.int64), signatures), unsigned


def _sign(ctx: Context, ref: CollectionRef, recognizer: Recognizer, pks: list[int], deadline: float) -> None:
    signer, left = recognizer.signer, len(pks)
    for batch in stored_batches(ctx.db, UNSORTED, recognizer.store.model.engine, pks):
        signatures = signer.sign([face.image for face in batch.values()])
        with ctx.db.write() as session:
            find_collection(session, ref, lock=True)
            connection = session.connection()
            connection.execute(
                _UPDATE.values(signature_key=signer.key, group_label=None),
                [{"face": pk, "signature": row.tobytes()} for pk, row in zip(batch, signatures, strict=True)],
            )
            connection.execute(delete(UnsortedFeature).where(UnsortedFeature.face_pk.in_(batch)))
            if features := [
                {"face_pk": pk, "preparation": key, "data": value.tobytes()}
                for pk in session.scalars(select(UnsortedFace.pk).where(UnsortedFace.pk.in_(batch)))
                for key, value in batch[pk].image.features.items()
            ]:
                connection.execute(insert(UnsortedFeature), features)
        left -= len(batch)
        if left and time.monotonic() > deadline:
            raise _unfinished(left)


def _keep_labels(ctx: Context, ref: CollectionRef, key: str, faces: SignedFaces, labels: Ints) -> None:
    """In short transactions. A face whose label is not written yet is simply placed again."""
    changed = np.flatnonzero(labels != faces.labels)
    for start in range(0, len(changed), _ROWS_A_FETCH):
        rows = changed[start : start + _ROWS_A_FETCH]
        pks = faces.pks[rows].tolist()
        as_read = dict(zip(pks, faces.labels[rows].tolist(), strict=True))
        values = zip(pks, labels[rows].tolist(), strict=True)
        with ctx.db.write() as session:
            find_collection(session, ref, lock=True)
            stored = select(UnsortedFace.pk, UnsortedFace.group_label).where(UnsortedFace.pk.in_(pks))
            if any((label or _NO_GROUP) != as_read[pk] for pk, label in session.execute(stored).all()):
                # Another replica was first. A mix of its labels and these would split people for good.
                return
            session.connection().execute(
                _UPDATE.where(UnsortedFace.signature_key == key),
                [{"face": pk, "group_label": label} for pk, label in values],
            )
