"""The engines by name. Clients import the names, so nothing heavy is loaded until an engine is used."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from pydantic import ValidationError

from volterrafaces.errors import InvalidError
from volterrafaces.imaging.types import Framing

if TYPE_CHECKING:
    from volterrafaces.engines.base import Engine, Model

EngineName = Literal["volterra", "volterra-paper", "kdda-svm", "hybrid"]
# It needs no downloaded file.
DEFAULT_ENGINE: EngineName = "volterra"

# Imported on first use, so that a process pays only for the libraries of the engines it runs.
_CLASSES = {
    "volterra": "volterrafaces.engines.volterra:VolterraEngine",
    "volterra-paper": "volterrafaces.engines.papers.paper:PaperEngine",
    "kdda-svm": "volterrafaces.engines.papers.kdda:KddaEngine",
    "hybrid": "volterrafaces.engines.hybrid:HybridEngine",
}


def default_engine(models_dir: Path | None = None) -> EngineName:
    """The engine of a gallery whose owner has chosen none."""
    from volterrafaces.networks.loading import find_networks

    return "hybrid" if find_networks(models_dir) else DEFAULT_ENGINE


def engine_class(name: str) -> type[Engine]:
    if name not in _CLASSES:
        raise InvalidError(
            "unknown_engine", f"There is no engine {name!r}. Choose from {', '.join(_CLASSES)}."
        )
    return resolve_name(_CLASSES[name])


def configure(
    kind: type[Engine], options: Mapping[str, Any], framing: Framing, models_dir: Path | None = None
) -> Engine:
    try:
        parsed = kind.options_type.model_validate(options)
    except ValidationError as error:
        causes = "; ".join(f"{'.'.join(map(str, e['loc'])) or 'options'}: {e['msg']}" for e in error.errors())
        known = ", ".join(kind.options_type.model_fields)
        raise InvalidError(
            "invalid_options", f"Bad options for {kind.name} ({causes}). Its options are: {known}."
        ) from None
    return kind(parsed, framing, models_dir)


def create_engine(
    name: str, options: Mapping[str, Any], framing: Framing, models_dir: Path | None = None
) -> Engine:
    return configure(engine_class(name), options, framing, models_dir)


def starter_for(engine: Engine) -> Model:
    """The model that answers for `engine` before it has learned anything."""
    model = engine.starter() or create_engine(DEFAULT_ENGINE, {}, engine.framing).starter()
    assert model is not None
    return model
