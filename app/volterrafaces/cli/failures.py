"""How a call to the service fails, and the exit code of each way."""

from volterrafaces.cli.terminal import Exit
from volterrafaces.errors import ProductError


class RefusedError(ProductError):
    """The service answered with a problem."""

    @property
    def status(self) -> int:
        return self.extra["status"]


class UnreachableError(ProductError):
    """The service is down, or stayed too busy."""


class DeniedError(ProductError):
    """There is no key, or the service does not take it for this."""


def exit_code(error: ProductError) -> Exit:
    return {UnreachableError: Exit.UNREACHABLE, DeniedError: Exit.DENIED}.get(type(error), Exit.FAILED)
