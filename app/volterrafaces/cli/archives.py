"""`volterrafaces export` and `volterrafaces import`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from volterrafaces.cli.options import CollectionOption, PickOption, UrlOption
from volterrafaces.cli.terminal import counted, on_interrupt, progress_bar, say, sending, write_out
from volterrafaces.errors import InvalidError


def export(
    target: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE", dir_okay=False, help="The ZIP to write, or - for stdout. Else COLLECTION.zip."
        ),
    ] = None,
    collection: CollectionOption = "default",
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    url: UrlOption = None,
) -> None:
    """Save a collection as a ZIP of its settings, subjects and faces."""
    from volterrafaces.cli.client import connect

    target = target or Path(f"{collection}.zip")
    to_stdout = str(target) == "-"
    if to_stdout and sys.stdout.isatty():
        raise InvalidError("terminal_output", "A ZIP is not for the terminal. Give a file, or a pipe.")
    if not to_stdout and target.exists() and not (force and target.is_file()):
        raise InvalidError("target_exists", f"{target} exists. Choose a new file, or add --force.")
    with connect(url, collection) as client, on_interrupt("The export is incomplete."):
        if to_stdout:
            for chunk in client.archives.download():
                write_out(chunk)
        else:
            with progress_bar("Exporting", None) as update:
                client.archives.export(
                    target, progress=lambda size: update(description=f"Exporting: {size / 1e6:.0f} MB")
                )
            say(f"Wrote {target} ({target.stat().st_size / 1e6:.1f} MB).")


def import_(
    archive: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", exists=True, dir_okay=False, help="A ZIP from `export`."),
    ] = None,
    collection: CollectionOption = "default",
    from_compreface: Annotated[
        str | None, typer.Option(metavar="URL", help="Copy from this CompreFace server. Else COMPREFACE_URL.")
    ] = None,
    compreface_key: Annotated[
        str | None,
        typer.Option(metavar="KEY", envvar="COMPREFACE_API_KEY", help="The key of its recognition service."),
    ] = None,
    pick: PickOption = None,
    url: UrlOption = None,
) -> None:
    """Load a collection from an export, or from CompreFace.

    An export needs a new or empty collection. If it is interrupted, run it again.
    """
    from volterrafaces.cli.client import connect

    source = from_compreface or (None if archive else os.environ.get("COMPREFACE_URL"))
    if bool(archive) == bool(source):
        raise typer.BadParameter("Give either FILE or --from-compreface URL.")
    if source:
        from volterrafaces.cli.from_compreface import move_from_compreface

        if not compreface_key:
            raise typer.BadParameter("Give --compreface-key, or set COMPREFACE_API_KEY.")
        with connect(url, collection) as client:
            move_from_compreface(source, compreface_key, client, pick)
    elif archive:
        with (
            connect(url, collection) as client,
            on_interrupt("Run the same command to finish the import."),
            sending(archive) as progress,
        ):
            imported = client.archives.restore(archive, progress=progress)
        state = imported.collection
        say(
            f"Imported {counted(imported.faces_created, 'face')}. The collection {collection!r} holds "
            f"{counted(state.face_count, 'face')} of {counted(state.subject_count, 'subject')}."
        )
        if imported.unsorted_created:
            say(f"Imported {counted(imported.unsorted_created, 'unsorted face')}.")
        if state.changes_since_training and not state.auto_train:
            say(f"It does not train by itself. Run: volterrafaces train --collection {collection}")
