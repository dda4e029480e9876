"""Numba's decorators, deferred to a function's first call: to import Numba takes as long as all the rest."""

from collections.abc import Callable
from functools import cached_property, partial, update_wrapper
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


class _Deferred:
    def __init__(self, function: Callable[..., Any], decorator: str, **options: Any) -> None:
        self._function, self._decorator, self._options = function, decorator, options
        update_wrapper(self, function)

    @cached_property
    def decorated(self) -> Callable[..., Any]:
        import numba.extending

        # Numba must find its own objects under the names that the function calls.
        scope = self._function.__globals__
        for name in self._function.__code__.co_names:
            if isinstance(called := scope.get(name), _Deferred):
                scope[name] = called.decorated
        decorate = numba.njit if self._decorator == "njit" else numba.extending.intrinsic
        return decorate(**self._options)(self._function)

    def __call__(self, *arguments: Any) -> Any:
        return self.decorated(*arguments)


_jit = partial(_Deferred, decorator="njit", fastmath=True, error_model="numpy")


def compiled(function: Function) -> Function:
    """It runs without the GIL. Its machine code is kept on the disk until its own file changes."""
    return cast(Function, _jit(function, cache=True, nogil=True))


def inlined(function: Function) -> Function:
    """For what compiled loops call. Compiled apart, it would round differently once loaded from the cache."""
    return cast(Function, _jit(function, inline="always"))


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """From its arguments' types, the function gives a signature and what writes the LLVM instructions."""
    return _Deferred(function, "intrinsic", prefer_literal=False)
