"""An installed copy must work with no checkout around it."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.needs import require
from tests.newcomer import ROOT, newcomer_in


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


def wheel(folder):
    pip("wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def repository(folder):
    require(shutil.which("git") and (ROOT / ".git").exists(), "this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, repository])
def test_an_install_runs_the_manuals_examples(tmp_path, source, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    environment = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    # Borrow the dependencies. The .pth files of a folder added this way are ignored, so the checkout is too.
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    install = ["install", "--no-deps", "--no-build-isolation", "--ignore-installed", source(tmp_path)]
    pip("--python", environment / "bin" / "python", *install)

    assert {path.name for path in packages.iterdir() if not path.suffix} == {"volterrafaces"}
    assert (packages / "volterrafaces" / "py.typed").exists()
    with newcomer_in(tmp_path / "home", environment) as newcomer:
        imported = newcomer.type_in("import volterrafaces; print(volterrafaces.__file__)", "python")
        assert Path(imported.strip()).resolve().is_relative_to(packages.resolve())
        newcomer.follows_the_readme()
        newcomer.follows_the_library_guide()
        assert newcomer.server.http.get("/").headers["content-type"].startswith("text/html")
