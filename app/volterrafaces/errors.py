"""Domain errors. The class gives the kind of failure, and `code` its stable name."""

from typing import Any, Self, TypeVar

Result = TypeVar("Result")


class ProductError(Exception):
    """A failure that the caller can understand. `detail` may hold names, so it is never logged."""

    def __init__(self, code: str, detail: str, /, **extra: Any) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.extra = extra

    def __str__(self) -> str:
        return self.detail

    def detached(self) -> Self:
        """A copy to keep as a result. The traceback would keep a decoded image alive."""
        return type(self)(self.code, self.detail, **self.extra)


class InvalidError(ProductError):
    """The input is understood, but cannot be used."""


class UnreadableError(ProductError):
    """The bytes are not in a format that the service reads."""


class TooLargeError(ProductError):
    """The input is past a stated limit."""


class NotFoundError(ProductError):
    """The named thing does not exist."""


class ConflictError(ProductError):
    """The request contradicts what is stored."""


class UnauthenticatedError(ProductError):
    """The key is missing, unknown or revoked."""


class ForbiddenError(ProductError):
    """The key is valid, but may not do this."""


class UnavailableError(ProductError):
    """The request is fine, and may succeed later."""


def or_raise(outcome: Result | ProductError) -> Result:
    if isinstance(outcome, ProductError):
        raise outcome
    return outcome
