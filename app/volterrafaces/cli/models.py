"""`volterrafaces models pull`."""

import os
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import TYPE_CHECKING, Annotated

import typer

from volterrafaces.cli.terminal import on_interrupt, progress_bar, say
from volterrafaces.errors import InvalidError, ProductError
from volterrafaces.networks.files import FILES, NetworkFile

if TYPE_CHECKING:
    import httpx

HUB = "https://huggingface.co"
# `make run` and the image's build wait for this command, so a silent network must not hold it long.
PATIENCE_SECONDS = 7

models = typer.Typer(help="Fetch the files of the two networks, YuNet and SFace.", no_args_is_help=True)


@models.command()
def pull(
    source: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="URL", help="A mirror that serves URL/NAME, in place of Hugging Face."
        ),
    ] = None,
) -> None:
    """Download the two files into VOLTERRA_MODELS_DIR, and check their hashes."""
    from volterrafaces.server.config import load_settings

    if source is not None and not source.startswith(("http://", "https://")):
        raise InvalidError("invalid_url", "The URL must start with http:// or https://.")
    settings = load_settings()
    folder = settings.models_path
    for file in FILES:
        if file.is_at(folder / file.name):
            say(f"{file.name} is already there.")
            continue
        url = f"{source.rstrip('/')}/{file.name}" if source else _on_hub(file)
        if folder.is_relative_to(settings.data_dir):
            # It will hold faces, so it is private even when this command is the one to create it.
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with on_interrupt("Run the command again to fetch what is missing."):
            _fetch(url, file, folder)
        say(f"Fetched {file.name}.")
    say(f"The networks are ready, in {folder}.")


def _on_hub(file: NetworkFile) -> str:
    """HF_HUB_OFFLINE and HF_ENDPOINT mean what they do to the hub's own tools."""
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "true", "yes"):
        raise ProductError("offline", "The networks were not fetched, because HF_HUB_OFFLINE is set.")
    hub = os.environ.get("HF_ENDPOINT") or HUB
    return f"{hub.rstrip('/')}/{file.repository}/resolve/main/{file.name}"


def _fetch(url: str, file: NetworkFile, folder: Path) -> None:
    """The file takes its name only once it is whole and checked, as a running service may be looking."""
    import httpx

    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:
        copy = Path(scratch, file.name)
        try:
            _download(url, copy, file.size)
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            raise ProductError(
                "download_failed",
                f"Cannot fetch {url} ({str(error) or 'no answer'}). Try again, or put a copy into {folder}.",
            ) from None
        if not file.is_at(copy):
            raise ProductError("wrong_hash", f"{url} is not the expected file: its SHA-256 differs.")
        copy.replace(folder / file.name)


def _download(url: str, target: Path, size: int) -> None:
    import httpx

    with (
        httpx.Client(follow_redirects=True, timeout=PATIENCE_SECONDS) as client,
        closing(_answer(client, url)) as response,
        target.open("wb") as copy,
        progress_bar(target.name, size) as show,
    ):
        if not response.is_success:
            raise httpx.HTTPError(f"{response.status_code} {response.reason_phrase}")
        for chunk in response.iter_bytes():
            show(advance=copy.write(chunk))
            if copy.tell() > size:
                break


def _answer(client: "httpx.Client", url: str) -> "httpx.Response":
    """The client's own timeout leaves out the name's lookup, and starts again for each of its addresses."""
    answer: Future[httpx.Response] = Future()

    def ask() -> None:
        try:
            answer.set_result(client.send(client.build_request("GET", url), stream=True))
        except Exception as error:
            answer.set_exception(error)

    Thread(target=ask, daemon=True).start()
    return answer.result(PATIENCE_SECONDS)
