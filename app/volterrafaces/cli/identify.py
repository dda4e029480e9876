"""`volterrafaces identify`."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from volterrafaces.cli.files import files_in, label_of, read_image
from volterrafaces.cli.options import CollectionOption, JobsOption, JsonOption, MinFaceOption, UrlOption
from volterrafaces.cli.terminal import Exit, on_interrupt, say_json, say_row, warn, width_of
from volterrafaces.errors import InvalidError, ProductError, TooLargeError

if TYPE_CHECKING:
    from volterrafaces.client.answers import Identification

    _Ask = Callable[[Iterator[bytes]], Iterator[Identification | ProductError]]

_WHY = {"poor_quality": " (poor quality)", "better_face": " (another face matches better)"}
_HEADING = ("File", "Box (x,y,w,h)", "Decision", "Score", "Subject")


def identify(
    paths: Annotated[list[Path], typer.Argument(exists=True, metavar="FILE", help="Images, or folders.")],
    collection: CollectionOption = "default",
    annotate: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Write each image here, with boxes and names."),
    ] = None,
    top_k: Annotated[int, typer.Option(min=1, max=100, help="The most candidates a face.")] = 5,
    min_face: MinFaceOption = None,
    jobs: JobsOption = 4,
    as_json: JsonOption = False,
    url: UrlOption = None,
) -> None:
    """Name the faces in images.

    A stranger is `unknown`, and that is an answer, not an error.
    """
    from multiprocessing.pool import ThreadPool

    from volterrafaces.cli.client import connect
    from volterrafaces.client.batches import BATCH_FILES
    from volterrafaces.schemas.file_results import is_other_file

    files, named = files_in(paths), set(paths)
    targets = _targets(annotate, files) if annotate else [None] * len(files)
    widths = (max(len("File"), *(width_of(label_of(file)) for file in files)), 19, 9, 5, 0)
    answers = []
    with (
        connect(url, collection) as client,
        on_interrupt("Some files have no answer."),
        ThreadPool(jobs) as pool,
    ):
        ask = partial(client.identify_each, top_k=top_k, min_face=min_face)
        # Few files are cut finer, so that they too keep every job busy.
        pairs, size = list(zip(files, targets, strict=True)), min(len(files) // (2 * jobs) + 1, BATCH_FILES)
        shares = (pairs[start : start + size] for start in range(0, len(pairs), size))
        replies = chain.from_iterable(pool.imap(partial(_answers, ask), shares))
        for file, answer in zip(files, replies, strict=True):
            if "error" in answer and file not in named and is_other_file(file.name, answer["error"]["code"]):
                continue
            answers.append(answer)
            if not as_json:
                for row in [_HEADING] * (len(answers) == 1) + list(_rows(answer)):
                    say_row(row, widths)
    if not answers:
        raise InvalidError("no_files", "None of the files is an image.")
    if as_json:
        say_json(answers)
    for warning in {answer.get("warning") for answer in answers} - {None}:
        warn(str(warning))
    if refusals := [answer for answer in answers if "error" in answer]:
        for answer in refusals:
            warn(f"Refused {answer['file']}: {answer['error']['detail']}")
        raise typer.Exit(Exit.FILES_REFUSED)


def _targets(folder: Path, files: list[Path]) -> list[Path | None]:
    """Named after the file and never the person, and so that none replaces a photo or another."""
    folder.mkdir(parents=True, exist_ok=True)
    numbers: dict[str, Iterator[int]] = {}
    targets: list[Path | None] = []
    for file in files:
        stem = file.stem[:55]
        number = next(numbers.setdefault(stem.casefold(), count(1)))
        targets.append(folder / f"{stem}-identified{'' if number == 1 else f'-{number}'}.jpg")
    return targets


def _answers(ask: "_Ask", jobs: list[tuple[Path, Path | None]]) -> list[dict[str, Any]]:
    answers: list[dict[str, Any]] = [{"file": label_of(file)} for file, _ in jobs]
    sent = deque[tuple[dict[str, Any], Path | None]]()

    def images() -> Iterator[bytes]:
        for answer, (file, target) in zip(answers, jobs, strict=True):
            try:
                data = read_image(file)
            except OSError as error:
                answer["error"] = {"code": "unreadable_file", "detail": f"{error.strerror}."}
            except TooLargeError as error:
                answer["error"] = {"code": error.code, "detail": error.detail}
            else:
                sent.append((answer, target))
                yield data

    for found in ask(images()):
        answer, target = sent.popleft()
        if isinstance(found, ProductError):
            answer["error"] = {"code": found.code, "detail": found.detail}
            continue
        answer |= found.model_dump(mode="json")
        if target:
            target.write_bytes(found.picture())
            answer["annotated"] = label_of(target)
    return answers


def _rows(answer: dict[str, Any]) -> Iterator[tuple[str, str, str, str, str]]:
    if not answer.get("faces"):
        yield answer["file"], "-", "refused" if "error" in answer else "no face", "-", "-"
    for face in answer.get("faces", []):
        box = "{x},{y},{width},{height}".format(**face["box"])
        rivals = " or ".join(candidate["subject"] for candidate in face["candidates"][:2])
        who = rivals if face["reason"] == "close_rival" else face["subject"] or "-"
        yield (
            answer["file"],
            box,
            face["decision"],
            f"{face['score']:.2f}",
            who + _WHY.get(face["reason"], ""),
        )
