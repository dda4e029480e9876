"""Someone who types in the manual's examples as they are written."""

import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from scripts.harness.data import orl, orl_photo
from scripts.harness.servers import Server
from tests.needs import require

ROOT = Path(__file__).resolve().parents[1]


class Newcomer:
    def __init__(self, server):
        self.server, self.home = server, server.folder

    def run(self, page, language):
        """The output of the page's `sh` or `python` blocks, as one script."""
        blocks = re.findall(
            rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE
        )
        return self.type_in("\n".join(blocks).replace("http://127.0.0.1:8000", self.server.url), language)

    def type_in(self, script, language):
        interpreter = ["bash", "-ec"] if language == "sh" else [self.home / ".venv/bin/python", "-c"]
        environment = self.server.environment | {"HOME": str(self.home), "no_proxy": "127.0.0.1"}
        del environment["VOLTERRA_DATA_DIR"]
        result = subprocess.run(
            [*interpreter, script], cwd=self.home, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        assert '"code"' not in result.stdout
        return result.stdout

    def follows_the_readme(self):
        output = self.run("README.md", "sh")
        assert '"decision":"match","subject":"Ada"' in output
        assert re.search(r"who\.jpg.*match.*Ada", output)

    def follows_the_library_guide(self):
        output = set(self.run("docs/library.md", "python").splitlines())
        assert {"Identified: match Ada", "Verified: True", "Accuracy: 1.0", "Served: match Ada"} <= output


@contextmanager
def newcomer_in(home, venv):
    """A home folder with the photos that the examples name, and `venv`'s service on default settings."""
    require(shutil.which("curl"), "curl is not installed")
    photos = {"ada-1.jpg": (5, 1), "ada-2.jpg": (5, 2), "who.jpg": (5, 4), "bob.jpg": (2, 1)}
    for name, person in {"Ada": 5, "Bob": 2, "Cy": 7}.items():
        photos |= {f"people/{name}/{shot}.jpg": (person, shot) for shot in (1, 2, 3)}
    files = {path: orl_photo(face, format="JPEG") for path, face in photos.items()}
    files |= {f"crops/s{person}/{shot}.png": orl(person, shot) for person, shot in photos.values()}
    # A user's own app.py must not shadow the package.
    for path, data in (files | {"app.py": b"raise SystemExit('shadowed')"}).items():
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_bytes(data)
    (home / ".venv").symlink_to(venv)

    server = Server(home, admin_key=None, data_dir=home / ".volterrafaces")
    server.command = venv / "bin" / "volterrafaces"
    with server:
        yield Newcomer(server)
