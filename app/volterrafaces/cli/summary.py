"""What an enrollment prints at its end."""

from collections.abc import Sequence

import typer

from volterrafaces.cli.terminal import Exit, counted, say, say_json, warn
from volterrafaces.imaging.types import POOR
from volterrafaces.schemas.file_results import FileResult, tally

# The summary names this many subjects, so that a misread layout shows.
_NAMED = 8
_HINTS = {
    "multiple_faces": "To enroll one face of a photo of several, add --pick largest or --pick central, or "
    "give that photo alone with --subject and --box.",
    "framing_mismatch": "If the images are all face crops, of any size, add --framing crops.",
}


def summarise(results: Sequence[FileResult], as_json: bool = False) -> None:
    """Print each refusal and the totals. A refusal ends the command with its exit code."""
    totals = tally(list(results))
    if as_json:
        say_json(totals)
    else:
        _explain_refusals(results)
        _mention_doubts(results)
        people = sorted({result.subject or "" for result in results if result.status == "enrolled"})
        names = f" ({', '.join(people)})" if 0 < len(people) <= _NAMED else ""
        say(
            f"Enrolled {counted(totals.enrolled, 'face')} of {counted(len(people), 'subject')}{names}. "
            f"Already there: {totals.duplicate:,}. Refused: {totals.refused:,}. Skipped: {totals.skipped:,}."
        )
    if totals.refused:
        raise typer.Exit(Exit.FILES_REFUSED)


def _mention_doubts(results: Sequence[FileResult]) -> None:
    for result in results:
        if result.resembles:
            warn(f"{result.filename}, enrolled as {result.subject}, resembles {result.resembles.subject}.")
    poor = [each.filename for each in results if each.status == "enrolled" and (each.quality or 1) < POOR]
    if poor:
        warn(f"Of poor quality: {counted(len(poor), 'face')}, such as {poor[0]}. Add better photos.")


def _explain_refusals(results: Sequence[FileResult]) -> None:
    refusals = [result for result in results if result.status == "refused"]
    for result in refusals:
        warn(f"Refused {result.filename}: {result.detail}")
    codes = [result.code for result in refusals]
    for code, hint in _HINTS.items():
        if code in codes:
            warn(hint)
    if codes.count("no_face") > len(results) / 4:
        warn("If each image is just one face, enroll them into a new collection with --framing crops.")
