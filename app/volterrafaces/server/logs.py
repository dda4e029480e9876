"""Structured logs: one JSON object a line, with no names, images or keys."""

import logging
import os
import sys
import traceback
import warnings
from contextlib import suppress
from pathlib import Path

import structlog
from structlog.typing import EventDict, WrappedLogger


def _trace_without_message(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
    """An exception's message can quote a name or a row, so only its type and place are kept."""
    info = event.pop("exc_info", None)
    error = sys.exception() if info is True else info[1] if isinstance(info, tuple) else info
    if error is not None:
        frames = traceback.extract_tb(error.__traceback__)[-12:]
        event["error"] = type(error).__name__
        event["trace"] = [f"{'/'.join(Path(f.filename).parts[-2:])}:{f.lineno} {f.name}" for f in frames]
    return event


class _Stderr:
    """Whole lines, unbuffered, so that processes can share it. A full disk costs only the line."""

    def msg(self, line: str) -> None:
        with suppress(OSError):
            os.write(2, f"{line}\n".encode())

    debug = info = warning = error = critical = exception = msg


def configure_logs(level: str) -> None:
    stamps: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        _trace_without_message,
    ]
    render = structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[*stamps, render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Stderr(),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processor=render, foreign_pre_chain=stamps))
    # Libraries stay at warnings whatever the level: below that they print file names, EXIF and SQL.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    # Pillow warns about each flaw of an upload, and Python would remember every distinct text.
    warnings.filterwarnings("ignore", module="PIL")
    # It reports each reply that is broken off, which `Admission` has logged with its cause.
    logging.getLogger("uvicorn.error").addFilter(lambda record: "without completing" not in str(record.msg))
    # These two log a client's bad upload as an error.
    for name in ("python_multipart", "PIL"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
