"""The manual's examples run as they are written, and its links and tables are complete."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.harness.data import orl, orl_photo
from scripts.harness.servers import Server
from tests.needs import require
from volterrafaces.server.config import Settings

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(scope="module")
def run_examples(tmp_path_factory):
    """A newcomer's home folder, with the photos that the examples name and a service on default settings."""
    require(shutil.which("curl"), "curl is not installed")
    home = tmp_path_factory.mktemp("home")
    photos = {"ada-1.jpg": (5, 1), "ada-2.jpg": (5, 2), "who.jpg": (5, 4), "bob.jpg": (2, 1)}
    for name, person in {"Ada": 5, "Bob": 2, "Cy": 7}.items():
        photos |= {f"people/{name}/{shot}.jpg": (person, shot) for shot in (1, 2, 3)}
    for path, face in photos.items():
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_bytes(orl_photo(face, format="JPEG"))
        crop = home / "crops" / f"s{face[0]}" / f"{face[1]}.png"
        crop.parent.mkdir(parents=True, exist_ok=True)
        crop.write_bytes(orl(*face))
    (home / ".venv").symlink_to(sys.prefix)

    with Server(home, admin_key=None, data_dir=home / ".volterrafaces") as server:
        environment = server.environment | {"HOME": str(home), "no_proxy": "127.0.0.1"}
        del environment["VOLTERRA_DATA_DIR"]

        def run(page, language, *interpreter):
            blocks = re.findall(
                rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE
            )
            script = "\n".join(blocks).replace("http://127.0.0.1:8000", server.url)
            result = subprocess.run(
                [*interpreter, script], cwd=home, env=environment, capture_output=True, text=True
            )
            assert result.returncode == 0, result.stderr
            assert '"code"' not in result.stdout
            return result.stdout

        yield home, run


def test_the_readme_gets_to_a_first_identification(run_examples):
    _, run = run_examples
    output = run("README.md", "sh", "bash", "-ec")
    assert '"decision":"match","subject":"Ada"' in output
    assert re.search(r"who\.jpg.*match.*Ada", output)


def test_the_api_guide_with_curl(run_examples):
    home, run = run_examples
    output = run("docs/api.md", "sh", "bash", "-ec")
    assert '"decision":"match","subject":"Ada"' in output
    assert '"match":true' in output
    assert (home / "votes.png").read_bytes().startswith(b"\x89PNG")


def test_the_api_guide_with_httpx(run_examples):
    _, run = run_examples
    output = run("docs/api.md", "python", sys.executable, "-c")
    assert output.splitlines() == ["Training: succeeded", "Identified: match Ada", "Verified: True"]


def test_the_library_guide(run_examples):
    _, run = run_examples
    output = run("docs/library.md", "python", sys.executable, "-c").splitlines()
    assert {"Identified: match Ada", "Verified: True", "Accuracy: 1.0"} <= set(output)


def test_every_setting_is_described():
    described = set(re.findall(r"`VOLTERRA_(\w+)`", (ROOT / "docs/settings.md").read_text()))
    assert described == {name.upper() for name in Settings.model_fields}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
