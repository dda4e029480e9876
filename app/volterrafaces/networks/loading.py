"""Both networks, for whoever has their files."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from volterrafaces.errors import ConflictError
from volterrafaces.networks.files import FILES, missing_files, models_folder, pull_command
from volterrafaces.networks.sface import SFace
from volterrafaces.networks.yunet import YuNet


class Networks(NamedTuple):
    """Threads may share them. Each loads when it is first run."""

    yunet: YuNet
    sface: SFace


def find_networks(models_dir: Path | None = None) -> Networks | None:
    """None unless both files are there. It is cheap: ask for each image, so that a pull needs no restart."""
    folder = models_folder(models_dir)
    yunet, sface = (file.find(folder) for file in FILES)
    return _networks(yunet, sface) if yunet and sface else None


def require_networks(models_dir: Path | None = None) -> Networks:
    if networks := find_networks(models_dir):
        return networks
    raise ConflictError(
        "network_files_missing",
        f"The hybrid engine needs {' and '.join(missing_files(models_dir))}, missing or damaged here. "
        f"Run `{pull_command(models_dir)}` where the service runs.",
    )


@cache
def _networks(yunet: Path, sface: Path) -> Networks:
    return Networks(YuNet(yunet), SFace(sface))
