"""An installed copy must work with no checkout around it."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from scripts.harness.api_client import Collection
from scripts.harness.data import orl_photo
from scripts.harness.servers import Server
from tests.needs import require

ROOT = Path(__file__).resolve().parents[1]


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


def wheel(folder):
    pip("wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def repository(folder):
    require(shutil.which("git") and (ROOT / ".git").exists(), "this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, repository])
def test_an_install_serves_from_an_empty_folder(tmp_path, source):
    environment = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    # Borrow the dependencies. The .pth files of a folder added this way are ignored, so the checkout is too.
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    install = ["install", "--no-deps", "--no-build-isolation", "--ignore-installed", source(tmp_path)]
    pip("--python", environment / "bin" / "python", *install)

    server = Server(tmp_path / "empty")
    server.command = environment / "bin" / "volterrafaces"
    # A user's own app.py must not shadow the package.
    (server.folder / "app.py").write_text("raise SystemExit('shadowed')")
    with server:
        collection = Collection(server.http, "default")
        for person in (1, 3, 5):
            collection.enroll(f"s{person}", *(orl_photo((person, shot)) for shot in (1, 2, 3)))
        collection.train()
        assert collection.first(orl_photo((3, 4))) == "s3"
        assert server.http.get("/").headers["content-type"].startswith("text/html")
    assert (packages / "volterrafaces" / "_migrations" / "env.py").exists()
