import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.mark.parametrize(
    ("folder", "others"),
    [("tests", "benchmarks"), ("benchmarks", "tests|pytest"), ("scripts", "tests|pytest|benchmarks")],
)
def test_tests_and_benchmarks_share_only_the_harness(folder, others):
    statement = re.compile(rf"^\s*(from|import) ({others})\b", re.MULTILINE)
    assert [path for path in (ROOT / folder).rglob("*.py") if statement.search(path.read_text())] == []
