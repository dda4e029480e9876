"""`volterrafaces check`."""

from typing import Annotated

import typer

from volterrafaces.cli.options import CollectionOption, JsonOption, UrlOption
from volterrafaces.cli.terminal import counted, say, say_json, say_table

_FINDINGS = {
    "mislabelled": "The face {face_id} looks like {other_subject}",
    "outlier": "The face {face_id} is unlike their others",
    "same_person": "May be the same person as {other_subject}",
    "needs_photos": "Needs more photos",
}


def check(
    collection: CollectionOption = "default",
    dismiss: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Never show this finding again. May be repeated.")
    ] = None,
    as_json: JsonOption = False,
    url: UrlOption = None,
) -> None:
    """List the faces and names that the last training found doubtful."""
    from volterrafaces.cli.client import connect

    with connect(url, collection) as client:
        for id in dismiss or ():
            client.dismiss(id)
        findings = list(client.check())
    if as_json:
        say_json(findings)
    elif dismiss:
        say(f"Dismissed {counted(len(dismiss), 'finding')}. Left: {len(findings):,}.")
    elif findings:
        rows = [(each.id, each.subject, _FINDINGS[each.kind].format(**vars(each))) for each in findings]
        say_table([("Id", "Subject", "Finding"), *rows])
    else:
        say("No findings. Each training checks the faces that are enrolled by then.")
