"""What `evaluate` can run: the service's engines, and the baselines."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from volterrafaces.engines.base import Engine
from volterrafaces.engines.registry import EngineName, engine_class
from volterrafaces.errors import InvalidError
from volterrafaces.evaluation.baselines import BASELINES


def options_for(kinds: Sequence[type[Engine]], options: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each engine takes the options that it has. One that none has goes to all, to be refused."""
    known = {name for kind in kinds for name in kind.options_type.model_fields}
    return [
        {
            name: value
            for name, value in options.items()
            if name in kind.options_type.model_fields or name not in known
        }
        for kind in kinds
    ]


def method_class(name: str) -> type[Engine]:
    if name in get_args(EngineName):
        return engine_class(name)
    if name not in BASELINES:
        known = ", ".join([*get_args(EngineName), *BASELINES])
        raise InvalidError("unknown_engine", f"There is no engine {name!r}. Choose from {known}.")
    return BASELINES[name]
