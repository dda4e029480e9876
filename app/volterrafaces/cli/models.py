"""`volterrafaces models pull`."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from volterrafaces.cli.terminal import on_interrupt, progress_bar, say
from volterrafaces.errors import InvalidError, ProductError

models = typer.Typer(help="Fetch the network files of the hybrid engine.", no_args_is_help=True)


@models.command()
def pull(
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="URL", help="A mirror that serves NAME.bz2, in place of dlib.net."),
    ] = None,
) -> None:
    """Download the two files into VOLTERRA_MODELS_DIR, and check their hashes."""
    from volterrafaces.engines.hybrid.files import PUBLISHER, SHA256, is_intact
    from volterrafaces.server.config import load_settings

    if source is not None and not source.startswith(("http://", "https://")):
        raise InvalidError("invalid_url", "The URL must start with http:// or https://.")
    folder = load_settings().models_path
    for name in SHA256:
        if is_intact(folder / name):
            say(f"{name} is already there.")
            continue
        with on_interrupt("Run the command again to fetch what is missing."):
            _fetch(f"{(source or PUBLISHER).rstrip('/')}/{name}.bz2", folder / name)
        say(f"Fetched {name}.")
    say(f"The hybrid engine is ready. Its files are in {folder}.")


def _fetch(url: str, target: Path) -> None:
    """The file takes its name only once it is whole and checked, as a running service may be looking."""
    import pooch

    from volterrafaces.engines.hybrid.files import is_intact

    # The known hash is the unpacked file's, so pooch's advice about the download's does not apply.
    pooch.get_logger().setLevel(logging.WARNING)
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent) as scratch, progress_bar(target.name, None) as show:
        download, unpack = pooch.HTTPDownloader(_Bar(show)), pooch.Decompress("bzip2", target.name)
        try:
            unpacked = Path(pooch.retrieve(url, None, "packed", scratch, unpack, download))
        except (OSError, EOFError) as error:
            raise ProductError(
                "download_failed",
                f"Cannot fetch {url} ({error}). Try again, or unpack a copy into {target.parent}.",
            ) from None
        if not is_intact(unpacked):
            raise ProductError("wrong_hash", f"{url} is not the expected file: its SHA-256 differs.")
        unpacked.replace(target)


@dataclass
class _Bar:
    """Our progress bar, in the shape that pooch drives."""

    show: Callable[..., None]
    total: int = 0

    def update(self, count: int) -> None:
        self.show(total=self.total or None, advance=count)

    def reset(self) -> None:
        self.show(completed=0)

    def close(self) -> None:
        pass
