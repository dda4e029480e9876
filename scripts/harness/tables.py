"""Markdown tables that a benchmark writes into its page of results."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

RESULTS = Path(__file__).resolve().parents[2] / "benchmarks" / "results"


def markdown_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """The first column is aligned left, and the figures after it right."""
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(
        "| " + " | ".join(str(cell).replace("|", r"\|") for cell in row) + " |"
        for row in [header, rule, *rows]
    )


def replace_section(page: Path, name: str, text: str) -> None:
    """Put `text` between the page's lines `<!-- NAME:start -->` and `<!-- NAME:end -->`."""
    start, end = f"<!-- {name}:start -->", f"<!-- {name}:end -->"
    section = re.compile(f"{re.escape(start)}.*?{re.escape(end)}", re.DOTALL)
    updated, count = section.subn(lambda _: f"{start}\n\n{text}\n\n{end}", page.read_text(encoding="utf-8"))
    if count != 1:
        raise ValueError(f"{page} must hold {start} and {end} once")
    page.write_text(updated, encoding="utf-8")
