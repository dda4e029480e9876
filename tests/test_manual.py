"""The manual's examples run as they are written, and its links and tables are complete."""

import re
import sys
from pathlib import Path

import pytest

from tests.newcomer import ROOT, newcomer_in
from volterrafaces.server.config import Settings

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RESULTS = sorted((ROOT / "benchmarks/results").glob("*.md"))


@pytest.fixture(scope="module")
def newcomer(tmp_path_factory):
    with newcomer_in(tmp_path_factory.mktemp("home"), Path(sys.prefix)) as arrived:
        yield arrived


def test_the_readme_gets_to_a_first_identification(newcomer):
    newcomer.follows_the_readme()


def test_the_api_guide_with_curl(newcomer):
    output = newcomer.run("docs/api.md", "sh")
    assert '"decision":"match","subject":"Ada"' in output
    assert '"match":true' in output
    assert (newcomer.home / "votes.png").read_bytes().startswith(b"\x89PNG")


def test_a_program_written_for_the_last_release_still_works(newcomer):
    program = (ROOT / "tests/released_example.py").read_text()
    output = newcomer.type_in(program.replace("http://127.0.0.1:8000", newcomer.server.url), "python")
    assert output.splitlines() == ["Training: succeeded", "Identified: match Ada", "Verified: True"]


def test_the_library_guide(newcomer):
    newcomer.follows_the_library_guide()


def test_every_setting_is_described():
    described = set(re.findall(r"`VOLTERRA_(\w+)`", (ROOT / "docs/settings.md").read_text()))
    assert described == {name.upper() for name in Settings.model_fields}


@pytest.mark.parametrize("page", [*PAGES, *RESULTS, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
