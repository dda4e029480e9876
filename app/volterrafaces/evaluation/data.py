"""Labelled faces from a MATLAB file or from a folder a person."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import scipy.io
from numpy.typing import NDArray

from volterrafaces.core.types import Progress, no_progress
from volterrafaces.datasets.folders import WHY_SKIPPED, Entry, walk
from volterrafaces.detection.choice import Search
from volterrafaces.detection.faces import MAX_FACE_SIDE
from volterrafaces.errors import InvalidError, ProductError, UnreadableError
from volterrafaces.evaluation.framing import usual_framing
from volterrafaces.imaging.decode import read_file
from volterrafaces.imaging.grey_levels import GreyLevels
from volterrafaces.imaging.render import render
from volterrafaces.imaging.resample import fit_within
from volterrafaces.imaging.types import Box, FaceImage, FoundFace, Framing, Pixels
from volterrafaces.recognizer import Recognizer

_NO_FACE = "No face was found. If the images are tight crops, pass --framing crops."


@dataclass(frozen=True)
class Sample:
    """`source` is a file's path in its folder, or a row's number from 1."""

    source: str
    person: str
    found: FoundFace

    @classmethod
    def of_crop(cls, source: str, person: str, pixels: Pixels) -> Self:
        return cls(source, person, FoundFace(Box(0, 0, pixels.shape[1], pixels.shape[0]), FaceImage(pixels)))

    @property
    def face(self) -> FaceImage:
        return self.found.image


@dataclass(frozen=True)
class Dataset:
    """`skipped` maps each file that gave no face to the reason. `faceless` has the source and person of
    those that are images.
    """

    samples: list[Sample]
    framing: Framing
    skipped: dict[str, str]
    faceless: Sequence[tuple[str, str]] = ()

    def check_framing(self, source: Path) -> None:
        """Refuse a guess that lost many faces: those left are the easy ones, and their error is too low."""
        faceless = len(self.faceless)
        images = faceless + len(self.samples)
        if faceless > images / 4:
            raise InvalidError(
                "framing_needed",
                f"No face was found in {faceless} of the {images} images in {source}. Pass --framing crops "
                "if they are tight crops, or --framing photos to measure on the rest.",
            )

    def resized(self, size: int) -> "Dataset":
        """Every face as a grey crop of `size` pixels a side."""
        samples = [Sample.of_crop(each.source, each.person, render(each.face, size)) for each in self.samples]
        return replace(self, samples=samples, framing="crops")


def load_with_probes(
    path: Path,
    test: Path | None,
    framing: Framing | None,
    shape: tuple[int, int] | None,
    progress: Progress,
    level: int | None,
    names_from_files: bool,
) -> tuple[Dataset, Dataset | None]:
    """The data, and the test data under the same framing. A guessed framing must fit both."""

    def checked(source: Path, given: Framing | None) -> Dataset:
        data = load(source, given, shape, progress, level, names_from_files)
        if framing is None:
            data.check_framing(source)
        return data

    known = checked(path, framing)
    return known, checked(test, known.framing) if test else None


def load(
    path: Path,
    framing: Framing | None = None,
    shape: tuple[int, int] | None = None,
    progress: Progress = no_progress,
    level: int | None = None,
    names_from_files: bool = False,
) -> Dataset:
    """`shape` is the width and height of a .mat file's images, needed when they are not square.

    `level` is that of the people's folders, from 1.
    """
    if path.is_dir():
        return _load_folder(path, walk(path, level, names_from_files), framing, progress)
    if not path.is_file():
        raise InvalidError("no_such_data", f"There is no file or folder {path}.")
    if framing == "photos":
        raise InvalidError("invalid_framing", "A .mat file holds crops. Leave out --framing.")
    return _load_mat(path, shape)


def _load_folder(root: Path, entries: list[Entry], framing: Framing | None, progress: Progress) -> Dataset:
    skipped = {
        each.path: WHY_SKIPPED[each.skipped] for each in entries if each.skipped and each.skipped != "clutter"
    }
    people = {entry.path: entry.person for entry in entries if entry.person is not None}
    framing = framing or usual_framing([partial(read_file, root / path) for path in people])
    finder, samples = Recognizer("volterra", framing=framing), []
    for done, (path, person) in enumerate(people.items()):
        try:
            if faces := finder.find(root / path, Search(pick="central")):
                samples.append(Sample(path, person, faces[0]))
            else:
                skipped[path] = _NO_FACE
        except ProductError as error:
            skipped[path] = error.detail
        progress((done + 1) / len(people))
    if not samples:
        why = Counter(skipped.values()).most_common(1)[0][0] if skipped else "It has no files."
        raise InvalidError("no_faces", f"{root} must hold a folder of images for each person. {why}")
    faceless = [(path, people[path]) for path, why in skipped.items() if why == _NO_FACE]
    return Dataset(samples, framing, skipped, faceless)


def _load_mat(path: Path, shape: tuple[int, int] | None) -> Dataset:
    rows, labels = _read_mat(path)
    side = round(rows.shape[1] ** 0.5)
    width, height = shape or (side, side)
    if width * height != rows.shape[1]:
        form = f"{width}x{height}" if shape else "a square"
        raise _malformed(
            path, f"its images have {rows.shape[1]} pixels, which is not {form}. Pass --shape WIDTHxHEIGHT"
        )
    images = GreyLevels.of(rows)(rows).reshape(-1, width, height).swapaxes(1, 2)
    samples = [
        Sample.of_crop(str(row), f"{label:.15g}", fit_within(np.ascontiguousarray(image), MAX_FACE_SIDE))
        for row, (label, image) in enumerate(zip(labels.tolist(), images, strict=True), 1)
    ]
    return Dataset(samples, "crops", {})


def _read_mat(path: Path) -> tuple[NDArray[Any], NDArray[Any]]:
    try:
        with path.open("rb") as file:
            content = scipy.io.loadmat(file, variable_names=["fea", "gnd"], spmatrix=False)
    except NotImplementedError:
        raise _malformed(path, "it is in MATLAB's 7.3 format. Save it with -v7") from None
    except Exception as error:  # On a damaged file, the reader raises nearly every built-in type.
        raise _malformed(path, f"it is neither a folder nor a readable .mat file ({error})") from None
    for name, meaning in (("fea", "one image a row"), ("gnd", "one label an image")):
        array = content.get(name)
        if not (
            isinstance(array, np.ndarray) and array.dtype.kind in "uif" and array.ndim == 2 and array.size
        ):
            raise _malformed(path, f"it needs a numeric matrix `{name}`, with {meaning}")
        if not np.isfinite(array).all():
            raise _malformed(path, f"`{name}` holds values that are not finite")
    rows, labels = content["fea"], content["gnd"].ravel()
    if len(rows) != len(labels):
        raise _malformed(path, f"`fea` has {len(rows)} rows, but `gnd` has {len(labels)} labels")
    return rows, labels


def _malformed(path: Path, why: str) -> UnreadableError:
    return UnreadableError("malformed_mat", f"Cannot use {path}: {why}.")
