import re

import pytest

from volterrafaces.datasets.folders import read_layout, sort_out, walk
from volterrafaces.errors import InvalidError

LAYOUTS = [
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
    {"p/ada/1.pgm": "ada", "p/bob/1.pgm": "bob", "p/clip.mov": "loose", "p/labels.mat": "loose"},
    {"p/ada/1.pgm": "ada", "p/ada/2.pgm": "ada", "p/cache.odd": "loose"},
    {"people/ada/1.pgm": "ada", "people/bob/1.pgm": "bob", "people/1.pgm": "loose", "people/2.pgm": "loose"},
    {"team/ada/1.pgm": "ada", "team/bob/1.pgm": "bob", "team/1.pgm": "loose"},
    {"p/ada/1.pgm": "ada", "p/bob/1.pgm": "bob", "scripts/load.py": "loose"},
    {"export/people/ada/1.pgm": "ada"},
    {"1a/face/1a000.pgm": "1a"},
    {"yale/s01/s01.happy": "s01", "yale/s02/s02.sad": "s02", "yale/s01.gif": "loose"},
    {"ada/2019/1.jpg": "ada", "ada/2020/1.jpg": "ada", "bob/1.jpg": "bob"},
    {"people/2019/1.jpg": "2019", "people/2020/1.jpg": "2020"},
    {"photos/IMG_0001.jpg": "loose", "photos/IMG_0002.jpg": "loose"},
    {"photos/ada/2019/1.jpg": "ada", "photos/bob/1.jpg": "bob"},
    {"Class A/2024-001/1.jpg": "2024-001", "Class A/2024-002/1.jpg": "2024-002"},
    {"Class A/2001/1.jpg": "2001", "Class A/2002/1.jpg": "2002"},
    {"ada/1.jpg": "ada", "$RECYCLE.BIN/S-1/$R1.jpg": "clutter", "#recycle/bob/1.jpg": "clutter"},
    {"ada/1.jpg": "ada", "ada/@eaDir/1.jpg/SYNOPHOTO_THUMB_M.jpg": "clutter"},
    {"ada/2019-05-17/1.jpg": "ada", "ada/2020-01-02 Rome/1.jpg": "ada", "ada/holiday/1.jpg": "ada"},
    {"ada/front.jpg": "ada", "ada/left side.jpg": "ada", "ada/IMG_0001.jpg": "ada", "ada/beach.jpg": "ada"},
    {"ada/happy.jpg": "ada", "ada/sad.jpg": "ada", "bob/happy.jpg": "bob", "bob/sad.jpg": "bob"},
    {"Ada_King/Ada_King_0001.jpg": "Ada_King", "Ada_King/Ada King in Rome.jpg": "Ada_King"},
    {"Ann Guest/1.jpg": "Ann Guest", "Student 7/1.jpg": "Student 7", "person2/1.jpg": "person2"},
]
# Each with its people at the two levels that the refusal offers.
AMBIGUOUS = [
    (["ada/2019/1.pgm", "ada/2020/1.pgm"], {"ada"}, {"2019", "2020"}),
    (["p/1.pgm", "p/2.pgm", "p/ada/1.pgm", "p/bob/1.pgm"], {"p"}, {"ada", "bob"}),
    (["p/ada/1.pgm", "p/bob/1.pgm", "docs/logo.png"], {"p", "docs"}, {"ada", "bob"}),
    (["set/train/ada/1.pgm", "set/test/bob/1.pgm"], {"train", "test"}, {"ada", "bob"}),
    (["train/2001/1.pgm", "test/2001/1.pgm"], {"train", "test"}, {"2001"}),
    (["Class A/2001/1.pgm", "Class B/2002/1.pgm"], {"Class A", "Class B"}, {"2001", "2002"}),
    (["am/2001/1.pgm", "am/2002/1.pgm", "pm/2001/1.pgm"], {"am", "pm"}, {"2001", "2002"}),
    (["red/Ada King/1.pgm", "blue/Bob Ray/1.pgm"], {"red", "blue"}, {"Ada King", "Bob Ray"}),
    (["a/x/ada/1.pgm", "a/x/bob/1.pgm", "b/1.pgm"], {"a", "b"}, {"ada", "bob"}),
]


@pytest.mark.parametrize("layout", LAYOUTS)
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


@pytest.mark.parametrize(("paths", "first", "second"), AMBIGUOUS)
def test_an_ambiguous_layout_is_refused_with_the_level_of_each_reading(paths, first, second):
    with pytest.raises(InvalidError, match="may be one person, or hold the people") as refusal:
        sort_out(paths)
    levels = map(int, re.findall(r"--person-level (\d)", refusal.value.detail))
    assert [{entry.person for entry in sort_out(paths, n)} - {None} for n in levels] == [first, second]


@pytest.mark.parametrize(
    ("paths", "people"),
    [
        (["Staff/Ada Lovelace.pgm", "Staff/Bob Ray.pgm"], ["Ada Lovelace", "Bob Ray"]),
        (["Acme/ada.jpg", "Acme/bob.jpg"], ["ada", "bob"]),
        (["Acme/10234.jpg", "Acme/E10240.jpg"], ["10234", "E10240"]),
        (["Sales/E1001.jpg", "Sales/E1002.jpg", "Ops/2024-003.jpg"], ["2024-003", "E1001", "E1002"]),
        (["Acme/山田.jpg", "Acme/鈴木.jpg"], ["山田", "鈴木"]),
        (["Sales/ada.jpg", "Sales/bob.jpg", "Ops/cy.jpg"], ["ada", "bob", "cy"]),
        (["Acme/Ada_King_1.jpg", "Acme/Bob_Ray_1.jpg", "cy/IMG_1.jpg"], ["Ada King", "Bob Ray"]),
        (["yale/subject01.happy", "yale/subject01.sad", "yale/subject02.sad"], ["subject01", "subject02"]),
        (["photos/ada.jpg", "photos/bob.jpg"], ["ada", "bob"]),
        (["Ada Lovelace.jpg"], ["Ada Lovelace"]),
    ],
)
def test_files_that_are_named_after_people_are_never_one_person_unasked(paths, people):
    assert read_layout(paths).readings[0].people == people
    with pytest.raises(InvalidError, match=f"--names-from-files.*{people[0]}"):
        sort_out(paths)


@pytest.mark.parametrize(
    "paths",
    [
        ["Staff/IMG_0001.jpg", "Staff/IMG_0002.jpg"],
        ["ada/1.jpg", "unknown/1.jpg"],
        ["Photos/2019/IMG_1.jpg", "Photos/2020/IMG_1.jpg"],
        ["DCIM/2019-05-17/IMG_1.jpg", "DCIM/2019-05-18/IMG_1.jpg"],
    ],
)
def test_a_folder_that_is_named_for_no_one_is_a_person_only_when_told(paths):
    with pytest.raises(InvalidError, match="pictures of several") as refusal:
        sort_out(paths)
    level = int(re.search(r"person_level=(\d)", refusal.value.detail)[1])
    assert all(entry.person for entry in sort_out(paths, level))


def test_the_two_options_exclude_each_other():
    with pytest.raises(InvalidError, match="not both"):
        sort_out(["ada/1.jpg"], 1, names_from_files=True)
