import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.needs import require
from volterrafaces.datasets.folders import sort_out, walk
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
    {"photos/ada.jpg": "loose", "photos/bob.jpg": "loose"},
]
# Each with its people at the two levels that the refusal offers.
AMBIGUOUS = [
    (["ada/2019/1.pgm", "ada/2020/1.pgm"], {"ada"}, {"2019", "2020"}),
    (["p/1.pgm", "p/2.pgm", "p/ada/1.pgm", "p/bob/1.pgm"], {"p"}, {"ada", "bob"}),
    (["p/ada/1.pgm", "p/bob/1.pgm", "docs/logo.png"], {"p", "docs"}, {"ada", "bob"}),
    (["set/train/ada/1.pgm", "set/test/bob/1.pgm"], {"train", "test"}, {"ada", "bob"}),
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


def test_the_console_reads_layouts_alike():
    require(shutil.which("node"), "Node.js is not installed")
    layouts = [
        {path: "" if who == "loose" else who for path, who in layout.items() if who != "clutter"}
        for layout in LAYOUTS
        if all(map(str.isascii, layout))
    ] + [dict.fromkeys(paths, "") for paths, *_ in AMBIGUOUS]
    script = (
        Path(__file__).parents[2] / "app/volterrafaces/server/console/static/js/parts/folders.js"
    ).read_text()
    script += f"""
        Map.groupBy ??= (all, key) =>
          all.reduce((map, each) => map.set(key(each), [...(map.get(key(each)) ?? []), each]), new Map());
        const read = (layout) => [...byPerson(Object.keys(layout).map((path) => ({{ path }})))]
          .flatMap(([who, files]) => files.map((file) => [file.path, who]));
        console.log(JSON.stringify({json.dumps(layouts)}.map(read).map(Object.fromEntries)));"""
    command = ["node", "--input-type=module"]
    assert json.loads(subprocess.check_output(command, input=script, text=True)) == layouts
