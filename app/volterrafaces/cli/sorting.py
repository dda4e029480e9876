"""Sending a folder's photos as unsorted faces, and printing their groups."""

from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from multiprocessing.pool import ThreadPool
from pathlib import Path

from volterrafaces.cli.enrolling import prepare_collection
from volterrafaces.cli.files import label_of, read_image
from volterrafaces.cli.terminal import counted, on_interrupt, progress_bar, say, say_json, say_table, warn
from volterrafaces.client import Client
from volterrafaces.datasets.folders import walk
from volterrafaces.datasets.layout import may_be_picture
from volterrafaces.errors import InvalidError, TooLargeError, UnreadableError
from volterrafaces.schemas.faces import Rejection
from volterrafaces.schemas.file_results import is_other_file
from volterrafaces.schemas.sorting import Intake

_SHOWN_GROUPS = 50
_SHOWN_PHOTOS = 3


@dataclass
class Totals:
    photos: int = 0
    added: int = 0
    too_poor: int = 0
    refused: list[Rejection] = field(default_factory=list)


def photos_in(folder: Path) -> list[str]:
    """Paths within the folder. Clutter and files such as videos are left out by their names."""
    files = [entry.path for entry in walk(folder, level=1) if entry.skipped != "clutter"]
    if photos := list(filter(may_be_picture, files)):
        return photos
    raise InvalidError("no_files", f"There are no photos in {folder}.")


def send_photos(
    client: Client, folder: Path, photos: list[str], min_face: int | None, jobs: int, rescan: bool
) -> Totals:
    totals = Totals()
    with (
        on_interrupt("The faces so far are stored. Run the same command to add the rest."),
        progress_bar("Finding faces", len(photos)) as update,
        # Unlike an executor's, its threads do not hold up the exit after Ctrl-C.
        ThreadPool(jobs) as pool,
    ):
        if advice := prepare_collection(client, None).advice:
            warn(f"Few faces will be grouped. {advice}")
        # A photo's faces are stored together, so one of them vouches for all.
        done = set() if rescan else {face.sha256 for face in client.unsorted}
        for reply in pool.imap_unordered(partial(_send, client, folder, done, min_face), photos):
            update(advance=1)
            if isinstance(reply, Intake):
                totals.photos += 1
                totals.added += sum(face.created for face in reply.faces)
                totals.too_poor += len(reply.rejected)
            elif not is_other_file(reply.filename, reply.code):
                totals.refused.append(reply)
                warn(f"Refused {reply.filename}: {reply.detail}")
    return totals


def _send(
    client: Client, folder: Path, done: set[str], min_face: int | None, path: str
) -> Intake | Rejection:
    reference = label_of(path)
    try:
        data = read_image(folder / path)
        if sha256(data).hexdigest() in done:
            return Intake()
        return client.unsorted.add([data], reference=reference, min_face=min_face)
    except OSError as error:
        return Rejection(filename=reference, code="unreadable_file", detail=f"{error.strerror or error}.")
    except (InvalidError, TooLargeError, UnreadableError) as error:
        return Rejection(filename=reference, code=error.code, detail=error.detail)


def print_groups(client: Client, totals: Totals, as_json: bool) -> None:
    with on_interrupt("The faces are stored."), progress_bar("Grouping", None):
        groups = list(client.unsorted.groups(min_size=1 if as_json else 2))
        faces = {face.id: face for face in client.unsorted}
    # Someone may be naming faces meanwhile.
    members = [[faces[id] for id in group.face_ids if id in faces] for group in groups]
    if as_json:
        listed = [vars(group) | {"faces": theirs} for group, theirs in zip(groups, members, strict=True)]
        return say_json(vars(totals) | {"groups": listed})
    rows = [
        (
            f"{len(theirs):,}",
            group.suggestion.subject if group.suggestion else "",
            ", ".join(dict.fromkeys(face.reference or face.id for face in theirs[:_SHOWN_PHOTOS])),
        )
        for group, theirs in zip(groups[:_SHOWN_GROUPS], members, strict=False)
    ]
    if rows:
        say_table([("Faces", "Looks like", "Photos, among others"), *rows])
    if len(groups) > len(rows):
        say(f"And {counted(len(groups) - len(rows), 'smaller group')}, which --json lists.")
    poor = f" Too small or blurred to keep: {totals.too_poor:,}." if totals.too_poor else ""
    say(f"Added {counted(totals.added, 'face')} from {counted(totals.photos, 'photo')}.{poor}")
    if faces:
        alone = counted(len(faces) - sum(map(len, members)), "single face")
        say(
            f"Unsorted: {counted(len(groups), 'group')} and {alone}. To name them, run: volterrafaces console"
        )
    return None
