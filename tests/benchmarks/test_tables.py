import pytest

from scripts.harness.tables import markdown_table, replace_section


def test_a_table_replaces_its_own_section_only(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("before\n<!-- a:start -->\nold\n<!-- a:end -->\nafter\n")

    replace_section(page, "a", markdown_table(["Name", 2], [["x|y", 1.5]]))

    table = "| Name | 2 |\n| --- | ---: |\n| x\\|y | 1.5 |"
    assert page.read_text() == f"before\n<!-- a:start -->\n\n{table}\n\n<!-- a:end -->\nafter\n"
    with pytest.raises(ValueError, match="b:start"):
        replace_section(page, "b", "text")
