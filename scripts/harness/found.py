"""Each image's central face, found once. It keeps its features, so a split costs no network pass."""

import pickle
from contextlib import contextmanager
from functools import cache

from scripts.harness.networks import network_files
from volterrafaces.answers import Detection
from volterrafaces.detection.choice import Search
from volterrafaces.imaging.digest import digest_of
from volterrafaces.recognizer import Recognizer

_found = {}


@cache
def _finder(framing):
    return Recognizer("volterra", framing=framing, models_dir=network_files())


def detected(image, framing="photos"):
    """A `Detection` of that face, or of none."""
    key = digest_of(image), framing
    if key not in _found:
        _found[key] = Detection(_finder(framing).find(image, Search(pick="central")).faces, b"")
    return _found[key]


@contextmanager
def faces_kept_in(path):
    """Keep the faces between runs, if given a path. Delete the file when the detector changes."""
    if path and path.exists():
        _found.update(pickle.loads(path.read_bytes()))
    try:
        yield
    finally:
        if path:
            path.write_bytes(pickle.dumps(_found))
