import pytest

from app.errors import InvalidError
from app.imaging.folders import sort_out, walk


@pytest.mark.parametrize(
    "layout",
    [
        {"ada/1.JPG": "ada", "bob/1": "bob", "group.jpg": "loose"},
        {"ada/1.jpg": "ada", "ada/old/2.jpg": "ada"},
        {"1a/face/1.pgm": "1a", "1b/face/1.pgm": "1b"},
        {"all/ada/1.jpg": "ada", "all/bob/1.jpg": "bob", "all/README": "loose", "all/list.csv": "loose"},
        {"all/ada/1.jpg": "ada", "__MACOSX/all/ada/._1.jpg": "clutter", "all/.DS_Store": "clutter"},
        {"a/b/ada/1.jpg": "ada", "a/b/bob/1.jpg": "bob", "a/b/bob/Thumbs.db": "clutter"},
        {"all/ada/2019/1.jpg": "ada"},
        {"Zoe\u0308/1.jpg": "Zo\u00eb", " Zo\u00eb /2.jpg": "Zo\u00eb", "=1+1/photo.txt": "=1+1"},
        {"ada/1.jpg": "ada", "../bob/1.jpg": "clutter"},
        {},
    ],
)
def test_each_file_goes_to_its_person(layout):
    assert {entry.path: entry.person or entry.skipped for entry in sort_out(layout)} == layout


def test_the_walk_follows_links_but_not_in_circles(tmp_path):
    for name in ["people/ada/1", "elsewhere/2"]:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    (tmp_path / "people/bob").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "people/ada/up").symlink_to(tmp_path)
    (tmp_path / "people/ada/gone").symlink_to(tmp_path / "nothing")

    assert [(e.path, e.person) for e in walk(tmp_path / "people")] == [("ada/1", "ada"), ("bob/2", "bob")]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InvalidError, match="nowhere is not a folder"):
        walk(tmp_path / "nowhere")
