"""The two files that `hybrid` needs, which their publisher releases under CC0."""

import hashlib
from pathlib import Path

from volterrafaces.errors import ConflictError

PUBLISHER = "https://dlib.net/files"
LANDMARKS = "shape_predictor_5_face_landmarks.dat"
RESNET = "dlib_face_recognition_resnet_model_v1.dat"
# Of the unpacked files.
SHA256 = {
    LANDMARKS: "c4b1e9804792707d3a405c2c16a80a20269e6675021f64a41d30fffafbc41888",
    RESNET: "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
}


def is_intact(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == SHA256[path.name]


def checked_path(folder: Path | None, name: str) -> Path:
    if folder is None or not is_intact(folder / name):
        raise ConflictError(
            "network_files_missing",
            f"The hybrid engine needs {name}, which is missing from the models folder or damaged. "
            "Run `volterrafaces models pull` where the service runs, with the same settings.",
        )
    return folder / name
