"""`python -m benchmarks.video members|strangers|crossings|clips|speed|streams`."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import cv2
import typer

from benchmarks.video.cost import speed, streams
from benchmarks.video.decisions import clips, crossings, members, strangers

cv2.setNumThreads(0)
cli = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (members, strangers, crossings, clips, speed, streams):
    cli.command()(command)
cli()
