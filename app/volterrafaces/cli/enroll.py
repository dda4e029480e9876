"""`volterrafaces enroll`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from volterrafaces.cli.files import files_in, label_of, read_image
from volterrafaces.cli.options import (
    CollectionOption,
    JobsOption,
    JsonOption,
    LevelOption,
    PickOption,
    UrlOption,
)
from volterrafaces.cli.terminal import on_interrupt
from volterrafaces.datasets.folders import Entry, walk
from volterrafaces.errors import InvalidError

if TYPE_CHECKING:
    from volterrafaces.cli.client import Service
    from volterrafaces.schemas.file_results import FileResult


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
    pick: PickOption = None,
    framing: Annotated[
        Literal["photos", "crops"] | None,
        typer.Option(
            help="Find the face in each image, or take the image as the face. Else a sample decides."
        ),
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
    from volterrafaces.cli.enrolling import Picture, enroll_pictures, summarise
    from volterrafaces.schemas.file_results import skipped

    if subject is None and len(paths) > 1:
        raise InvalidError(
            "several_folders",
            f"Give one folder or ZIP that holds a folder for each person, not {len(paths)} paths: "
            "`enroll people`, without /*. For one person's pictures, add --subject NAME.",
        )
    if subject is None and paths[0].is_file() and paths[0].suffix.lower() == ".zip":
        if level:
            raise InvalidError("invalid_level", "--person-level is for folders. Unpack the ZIP first.")
        with connect(url) as service:
            return summarise(_enroll_zip(service, collection, paths[0], pick, framing), as_json)
    entries = (
        _people_in(paths[0], level)
        if subject is None
        else [Entry(str(each), subject) for each in files_in(paths)]
    )
    pictures = [
        Picture(entry.person, label_of(entry.path), partial(read_image, Path(entry.path)))
        for entry in entries
        if entry.person is not None
    ]
    with connect(url) as service:
        results = enroll_pictures(service, collection, pictures, pick=pick, framing=framing, jobs=jobs)
    rest = [skipped(Entry(label_of(entry.path), skipped=entry.skipped)) for entry in entries if entry.skipped]
    return summarise(results + rest, as_json)


def _people_in(folder: Path, level: int | None) -> list[Entry]:
    found = walk(folder, level) if folder.is_dir() else []
    if all(entry.skipped for entry in found):
        raise InvalidError(
            "no_people",
            f"{folder} holds no folder for each person, as in ada/1.jpg. "
            "For one person's pictures, add --subject NAME.",
        )
    return [Entry(str(folder / entry.path), entry.person, entry.skipped) for entry in found]


def _enroll_zip(
    service: "Service", collection: str, archive: Path, pick: str | None, framing: str | None
) -> "list[FileResult]":
    from volterrafaces.cli.client import collection_path
    from volterrafaces.cli.enrolling import prepare_collection
    from volterrafaces.schemas.file_results import FileResults

    prepare_collection(service, collection, framing)
    with on_interrupt("The service goes on if the whole archive had arrived."):
        path = f"{collection_path(collection)}/faces/bulk"
        reply = service.send_archive(path, archive, **{"pick": pick} if pick else {})
    return FileResults.model_validate(reply).files
