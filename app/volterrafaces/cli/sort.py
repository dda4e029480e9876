"""`volterrafaces sort`."""

from pathlib import Path
from typing import Annotated

import typer

from volterrafaces.cli.options import CollectionOption, JobsOption, JsonOption, MinFaceOption, UrlOption
from volterrafaces.cli.terminal import Exit


def sort(
    folder: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, metavar="DIR", help="Photos, in any folders.")
    ],
    collection: CollectionOption = "default",
    min_face: MinFaceOption = None,
    rescan: Annotated[
        bool, typer.Option("--rescan", help="Also send the photos that have unsorted faces already.")
    ] = False,
    jobs: JobsOption = 4,
    as_json: JsonOption = False,
    url: UrlOption = None,
) -> None:
    """Group the faces of photos that have no names.

    Each face is stored as unsorted, with its photo's path in DIR as its reference. Name the groups in the
    console. Running the command again adds only what is new.
    """
    from volterrafaces.cli.client import connect
    from volterrafaces.cli.sorting import photos_in, print_groups, send_photos

    photos = photos_in(folder)
    with connect(url, collection) as client:
        totals = send_photos(client, folder, photos, min_face, jobs, rescan or bool(min_face))
        print_groups(client, totals, as_json)
    if totals.refused:
        raise typer.Exit(Exit.FILES_REFUSED)
