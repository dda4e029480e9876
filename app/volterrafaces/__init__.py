"""Face enrollment and identification. The public names are imported when they are first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from volterrafaces.answers import Comparison, Detection, Identification, IdentifiedFace, VerifiedFace
    from volterrafaces.client import Client
    from volterrafaces.errors import ProductError
    from volterrafaces.estimator import VolterrafacesClassifier
    from volterrafaces.imaging.types import Box
    from volterrafaces.recognizer import Recognizer
    from volterrafaces.video.sources import Frame
    from volterrafaces.video.visits import Visit

__all__ = [
    "Box",
    "Client",
    "Comparison",
    "Detection",
    "Frame",
    "Identification",
    "IdentifiedFace",
    "ProductError",
    "Recognizer",
    "VerifiedFace",
    "Visit",
    "VolterrafacesClassifier",
]

_MODULES = {
    "Box": "imaging.types",
    "Client": "client",
    "Frame": "video.sources",
    "Visit": "video.visits",
    "ProductError": "errors",
    "Recognizer": "recognizer",
    "VolterrafacesClassifier": "estimator",
    **dict.fromkeys(
        ["Comparison", "Detection", "Identification", "IdentifiedFace", "VerifiedFace"], "answers"
    ),
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
