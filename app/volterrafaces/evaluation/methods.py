"""What `evaluate` can run: the service's engines, and the baselines."""

from typing import get_args

from volterrafaces.engines.base import Engine
from volterrafaces.engines.registry import EngineName, engine_class
from volterrafaces.errors import InvalidError
from volterrafaces.evaluation.baselines import BASELINES


def method_class(name: str) -> type[Engine]:
    if name in get_args(EngineName):
        return engine_class(name)
    if name not in BASELINES:
        known = ", ".join([*get_args(EngineName), *BASELINES])
        raise InvalidError("unknown_engine", f"There is no engine {name!r}. Choose from {known}.")
    return BASELINES[name]
