"""The networks' files: what they are, where they are looked for, and what to say when they are not there."""

import hashlib
import os
import shlex
import shutil
import sys
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

DEFAULT_DATA_DIR = Path("~/.volterrafaces")
# The container image's own copy, which a volume mounted on the data folder cannot hide.
INSTALLED_FOLDER = Path(sys.prefix, "share", "volterrafaces", "models")


@dataclass(frozen=True)
class NetworkFile:
    name: str
    repository: str
    sha256: str
    size: int

    def is_at(self, path: Path) -> bool:
        """Whether `path` is this very file. It is read again only when it has changed."""
        try:
            status = path.stat()
            return status.st_size == self.size and _sha256(path, status.st_ctime_ns) == self.sha256
        except OSError:
            return False

    def find(self, folder: Path) -> Path | None:
        return next(filter(self.is_at, _places(self.name, folder, INSTALLED_FOLDER)), None)


YUNET = NetworkFile(
    "face_detection_yunet_2023mar_int8bq.onnx",
    "opencv/face_detection_yunet",
    "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    122_489,
)
SFACE = NetworkFile(
    "face_recognition_sface_2021dec_int8bq.onnx",
    "opencv/face_recognition_sface",
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    10_667_852,
)
FILES = (YUNET, SFACE)


def models_folder(models_dir: str | Path | None = None, data_dir: Path | None = None) -> Path:
    """The folder that `models pull` fills: the one given, or VOLTERRA_MODELS_DIR, or the data folder's."""
    given = models_dir or os.environ.get("VOLTERRA_MODELS_DIR")
    data = data_dir or os.environ.get("VOLTERRA_DATA_DIR") or DEFAULT_DATA_DIR
    return (_path(given) if given else _path(data, "models")).expanduser().absolute()


def missing_files(models_dir: Path | None = None) -> list[str]:
    """The names of the files that are absent or damaged."""
    folder = models_folder(models_dir)
    return [file.name for file in FILES if not file.find(folder)]


def pull_command(models_dir: Path | None = None) -> str:
    """The command that fetches the files to where this process looks, from any shell."""
    # After `make run`, the program is in a virtual environment that is not on the PATH.
    program = shutil.which("volterrafaces", path=Path(sys.executable).parent) or "volterrafaces"
    folder = str(models_folder(models_dir))
    return f"VOLTERRA_MODELS_DIR={shlex.quote(folder)} {shlex.quote(program)} models pull"


# The files are looked for at every image, and to make a path takes longer than to ask the disk about it.
_path = lru_cache(maxsize=64)(Path)


@lru_cache(maxsize=64)
def _places(name: str, *folders: Path) -> tuple[Path, ...]:
    return tuple(folder / name for folder in folders)


@lru_cache(maxsize=64)
def _sha256(path: Path, changed_at: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
