"""A `MemoryStore` as one file: NumPy's ZIP of plain arrays, one of which is JSON. Nothing is pickled."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from volterrafaces.engines.registry import create_engine, starter_for
from volterrafaces.errors import InvalidError, UnreadableError
from volterrafaces.gallery.calibration import Calibration
from volterrafaces.imaging.types import Box, FaceImage, FoundFace, Framing
from volterrafaces.stores.base import Label
from volterrafaces.stores.findings import Findings
from volterrafaces.stores.memory import Fitted, MemoryStore, StoredFace

VERSION = 1


class _Heading(BaseModel):
    """All that every version of the file has."""

    format: Literal["volterrafaces-recognizer"] = "volterrafaces-recognizer"
    version: int


class _Face(BaseModel):
    id: str
    subject: int
    digest: str
    box: Box
    detector: str | None
    reference: str | None = None
    metadata: Any = None
    shape: tuple[int, ...]
    alignment: tuple[float, float, float, float] | None


class _Manifest(_Heading):
    engine: str
    options: dict[str, Any]
    framing: Framing
    false_match_rate: float
    pipeline: int
    model_version: int
    subjects: dict[int, Label]
    faces: list[_Face]
    findings: Findings


def save(store: MemoryStore, rate: float, path: Path) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    with store.lock:
        arrays = dict(_arrays(store, rate))
    with TemporaryDirectory(dir=path.parent) as folder:
        partial = Path(folder, "partial.npz")
        np.savez(partial, allow_pickle=False, **arrays)
        partial.chmod(0o600)
        partial.replace(path)


def load(path: Path, models_dir: Path | None) -> tuple[MemoryStore, float]:
    """The store and its false-match rate."""
    with path.open("rb") as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file))
            text = arrays["manifest"].tobytes()
            if _Heading.model_validate_json(text).version > VERSION:
                raise InvalidError("archive_too_new", f"{path} is from a newer release. Upgrade this one.")
            manifest = _Manifest.model_validate_json(text)
            return _restore(manifest, arrays, models_dir), manifest.false_match_rate
        except (BadZipFile, EOFError, KeyError, ValueError):
            raise UnreadableError(
                "invalid_archive", f"{path} is not a saved recognizer, or is damaged."
            ) from None


def _arrays(store: MemoryStore, rate: float) -> Iterator[tuple[str, NDArray[Any]]]:
    engine, faces = store.engine, list(store.faces.values())
    manifest = _Manifest(
        version=VERSION,
        engine=engine.name,
        options=engine.options.model_dump(mode="json"),
        framing=engine.framing,
        false_match_rate=rate,
        pipeline=engine.pipeline,
        model_version=store.version,
        subjects=store.subjects,
        faces=list(map(_record, faces)),
        findings=store.findings,
    )
    yield "manifest", np.frombuffer(manifest.model_dump_json().encode(), np.uint8)
    images = [face.found.image for face in faces]
    yield "pixels", np.concatenate([np.zeros(0, np.uint8), *(image.pixels.ravel() for image in images)])
    for name in {name for image in images for name in image.features}:
        rows = [row for row, image in enumerate(images) if name in image.features]
        yield f"rows/{name}", np.array(rows)
        yield f"features/{name}", np.stack([images[row].features[name] for row in rows])
    if store.version:
        fitted = store.fitted
        yield from ((f"calibration/{name}", array) for name, array in fitted.calibration.arrays().items())
        if fitted.learned:
            yield from ((f"model/{name}", array) for name, array in fitted.model.arrays().items())


def _record(face: StoredFace) -> _Face:
    found = face.found
    return _Face(**vars(face), **vars(found), shape=found.image.pixels.shape, alignment=found.image.alignment)


def _section(arrays: Mapping[str, NDArray[Any]], section: str) -> dict[str, NDArray[Any]]:
    return {name.partition("/")[2]: array for name, array in arrays.items() if name.startswith(f"{section}/")}


def _restore(manifest: _Manifest, arrays: Mapping[str, NDArray[Any]], models_dir: Path | None) -> MemoryStore:
    engine = create_engine(manifest.engine, manifest.options, manifest.framing, models_dir)
    store, images, start = MemoryStore(engine), [], 0
    store.findings = manifest.findings
    for key, label in manifest.subjects.items():
        store.put_subject(key, label)
    for face in manifest.faces:
        end = start + int(np.prod(face.shape))
        images.append(FaceImage(arrays["pixels"][start:end].reshape(face.shape), face.alignment))
        found = FoundFace(face.box, images[-1], detector=face.detector)
        store.put_face(StoredFace(face.subject, face.digest, found, face.id, face.reference, face.metadata))
        start = end
    for name, features in _section(arrays, "features").items():
        for row, feature in zip(arrays[f"rows/{name}"], features, strict=True):
            images[row].features[name] = feature
    if manifest.model_version and manifest.pipeline != engine.pipeline:
        store.rebuild(manifest.false_match_rate)
    elif manifest.model_version:
        learned = _section(arrays, "model")
        model = engine.load(learned) if learned else starter_for(engine)
        calibration = Calibration.load(_section(arrays, "calibration"))
        store.use(Fitted(model, calibration, bool(learned), manifest.model_version))
    return store
