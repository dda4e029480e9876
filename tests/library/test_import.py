"""What importing and using the library does to the program around it."""

import subprocess
import sys

from scripts.harness.data import orl_photo

SCRIPT = """
import sys
import cv2
from PIL import Image, ImageFile

def settings():
    return Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, cv2.getNumThreads(), "HEIF" in Image.OPEN

before, loaded = settings(), set(sys.modules)
import volterrafaces
assert set(sys.modules) - loaded == {"volterrafaces"}
from volterrafaces import Recognizer
assert not {"numba", "scipy.linalg", "scipy.special", "sklearn", "openvino"} & set(sys.modules)
for name in volterrafaces.__all__:
    getattr(volterrafaces, name)
assert len(volterrafaces.Recognizer().identify(sys.stdin.buffer.read())) == 1
assert settings() == before
assert not {"fastapi", "sqlalchemy", "volterrafaces.server"} & set(sys.modules)
"""


def test_the_library_loads_lazily_and_changes_no_global_setting():
    result = subprocess.run([sys.executable, "-c", SCRIPT], input=orl_photo((1, 1)), capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
