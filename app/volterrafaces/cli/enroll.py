"""`volterrafaces enroll`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from volterrafaces.cli.files import files_in, label_of, read_image
from volterrafaces.cli.options import (
    CollectionOption,
    JobsOption,
    JsonOption,
    LevelOption,
    NamesOption,
    PickOption,
    UrlOption,
)
from volterrafaces.cli.terminal import on_interrupt, sending
from volterrafaces.datasets.folders import Entry, walk
from volterrafaces.errors import InvalidError


def enroll(
    paths: Annotated[
        list[Path],
        typer.Argument(exists=True, metavar="DIR", help="A folder, or a ZIP, with a folder for each person."),
    ],
    collection: CollectionOption = "default",
    subject: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take all the files and folders as this one person's.")
    ] = None,
    level: LevelOption = None,
    names_from_files: NamesOption = False,
    pick: PickOption = None,
    box: Annotated[
        str | None,
        typer.Option(
            metavar="X,Y,W,H", help="With --subject and one photo: the face there, as `identify` prints it."
        ),
    ] = None,
    references: Annotated[
        bool, typer.Option("--references", help="Store each file's path in DIR as its face's reference.")
    ] = False,
    framing: Annotated[
        Literal["photos", "crops"] | None,
        typer.Option(help="Find the face in each image, as a new collection does, or take it whole."),
    ] = None,
    jobs: JobsOption = 4,
    as_json: JsonOption = False,
    url: UrlOption = None,
) -> None:
    """Enroll a folder that holds a folder for each person.

    Each folder's name is the person's. Clutter is skipped, a missing collection is created, and running the
    command again makes no duplicates.
    """
    from volterrafaces.cli.client import connect
    from volterrafaces.cli.enrolling import Picture, enroll_pictures, prepare_collection
    from volterrafaces.cli.summary import summarise
    from volterrafaces.imaging.types import Box
    from volterrafaces.schemas.file_results import skipped

    if names_from_files and (subject is not None or level):
        raise typer.BadParameter("--names-from-files goes with neither --subject nor --person-level.")
    if box is not None and (subject is None or pick or len(paths) > 1 or paths[0].is_dir()):
        raise typer.BadParameter("--box goes with --subject NAME and one photo, and not with --pick.")
    place = None if box is None else Box.of(box)
    if subject is None and len(paths) > 1:
        raise InvalidError(
            "several_folders",
            f"Give one folder or ZIP that holds a folder for each person, not {len(paths)} paths: "
            "`enroll people`, without /*. For one person's pictures, add --subject NAME.",
        )
    if subject is None and paths[0].is_file() and paths[0].suffix.lower() == ".zip":
        if references:
            raise typer.BadParameter("--references needs a folder. Unpack the ZIP first.")
        with connect(url, collection) as client:
            prepare_collection(client, framing)
            with (
                on_interrupt("The service goes on if the whole archive had arrived."),
                sending(paths[0]) as progress,
            ):
                reply = client.archives.enroll(
                    paths[0],
                    pick=pick,
                    person_level=level,
                    names_from_files=names_from_files,
                    progress=progress,
                )
        return summarise(reply.files, as_json)
    entries = (
        _people_in(paths[0], level, names_from_files)
        if subject is None
        else [Entry(str(each), subject) for each in files_in(paths)]
    )
    pictures = [
        Picture(
            entry.person,
            label_of(entry.path),
            partial(read_image, Path(entry.path)),
            _reference(Path(entry.path), paths) if references else None,
        )
        for entry in entries
        if entry.person is not None
    ]
    with connect(url, collection) as client:
        results = enroll_pictures(client, pictures, pick=pick, box=place, framing=framing, jobs=jobs)
    rest = [skipped(Entry(label_of(entry.path), skipped=entry.skipped)) for entry in entries if entry.skipped]
    return summarise(results + rest, as_json)


def _reference(file: Path, given: list[Path]) -> str:
    """Its path within the folder that it was found in, or else as it was typed."""
    within = (file.relative_to(folder) for folder in given if folder in file.parents)
    return label_of(next(within, file).as_posix())


def _people_in(folder: Path, level: int | None, names_from_files: bool) -> list[Entry]:
    hint = "For one person's pictures, add --subject NAME."
    try:
        found = walk(folder, level, names_from_files) if folder.is_dir() else []
    except InvalidError as error:
        if error.code != "no_people":
            raise
        raise InvalidError(error.code, f"{error.detail} {hint}") from None
    if all(entry.skipped for entry in found):
        wanted = (
            "picture named after a person" if names_from_files else "folder for each person, as in ada/1.jpg"
        )
        raise InvalidError("no_people", f"{folder} holds no {wanted}. {hint}")
    return [Entry(str(folder / entry.path), entry.person, entry.skipped) for entry in found]
