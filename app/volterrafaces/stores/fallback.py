"""How a gallery whose engine needs the networks answers in a process that lacks their files."""

from pathlib import Path

from volterrafaces.engines.base import Model
from volterrafaces.engines.registry import engine_class
from volterrafaces.gallery.calibration import Calibration
from volterrafaces.gallery.shipped import starter_calibration
from volterrafaces.networks.files import pull_command
from volterrafaces.networks.loading import find_networks


def patches_alone(model: Model) -> tuple[Model, Calibration]:
    """The model without its network, at its own threshold: the stored one is for other scores."""
    patches = model.without_networks()
    return patches, starter_calibration(patches)


def fallback_warning(models_dir: Path | None, *engines: str) -> str | None:
    """What to tell the users of a gallery with these engines, or None if this process can run them all."""
    if not any(engine_class(name).needs_networks for name in engines) or find_networks(models_dir):
        return None
    return (
        "The networks' files are missing here, so only the patches answer, and they name fewer people. "
        f"Run `{pull_command(models_dir)}`."
    )
