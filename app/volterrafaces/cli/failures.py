"""The exit code of each way to fail."""

from volterrafaces.cli.terminal import Exit
from volterrafaces.errors import ProductError, UnavailableError


class DeniedError(ProductError):
    """There is no key, or the service does not take it for this."""


def exit_code(error: ProductError) -> Exit:
    if isinstance(error, DeniedError):
        return Exit.DENIED
    return Exit.UNREACHABLE if isinstance(error, UnavailableError) else Exit.FAILED
