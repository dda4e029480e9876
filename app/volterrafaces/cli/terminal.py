"""What the commands print, and how they end. Names and paths come from others, so they stay text."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import Any

import typer

# Controls, line separators, the marks that reverse text, and bytes of a file name that are not UTF-8.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Exit(IntEnum):
    FAILED = 1
    FILES_REFUSED = 3
    UNREACHABLE = 4
    DENIED = 5
    INTERRUPTED = 130
    PIPE_CLOSED = 141


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def write_out(data: str | bytes) -> None:
    try:
        typer.echo(data, nl=False)
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(Exit.PIPE_CLOSED) from None


def say(line: str) -> None:
    write_out(f"{printable(line)}\n")


def warn(line: str) -> None:
    # Looked up now, since a progress bar replaces the stream to keep lines above itself.
    print(printable(line), file=sys.stderr)


def say_json(value: Any) -> None:
    """The API's models appear as the API gives them."""
    text = json.dumps(value, indent=2, default=lambda model: model.model_dump(mode="json"))
    write_out(f"{text}\n")


def width_of(text: str) -> int:
    from rich.cells import cell_len

    return cell_len(printable(text))


def say_row(cells: Sequence[str], widths: Sequence[int]) -> None:
    padded = (cell + " " * (width - width_of(cell)) for cell, width in zip(cells, widths, strict=True))
    say("  ".join(padded).rstrip())


def say_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say_row(row, widths)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress_bar(title: str, total: float | None) -> Iterator[Callable[..., None]]:
    """A function that takes rich's `advance`, `completed` or `description`. Only a terminal shows the bar."""
    from rich.console import Console
    from rich.progress import Progress

    hidden = not sys.stderr.isatty()
    with Progress(
        console=Console(stderr=True), transient=True, disable=hidden, redirect_stdout=False
    ) as bars:
        task = bars.add_task(title, total=total)
        yield lambda **change: bars.update(task, **change)


@contextmanager
def sending(archive: Path) -> Iterator[Callable[[int], None]]:
    """A progress bar for an upload, and the function that is told the bytes sent."""
    size = archive.stat().st_size
    with progress_bar("Sending", size) as update:
        yield lambda sent: update(
            completed=sent, description="Sending" if sent < size else "Sent. The service is storing it"
        )


@contextmanager
def on_interrupt(line: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        warn(f"Interrupted. {line}")
        raise typer.Exit(Exit.INTERRUPTED) from None
