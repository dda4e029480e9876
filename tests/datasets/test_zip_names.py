import io
import struct
import zipfile
import zlib

import pytest

from volterrafaces.datasets.zips import Archive, Limits
from volterrafaces.errors import InvalidError


def people(names, extras=None, **options):
    """Of a ZIP whose names are stored as these very bytes, with no flag."""
    file = io.BytesIO()
    stand_ins = [chr(ord("J") + n) * len(name) for n, name in enumerate(names)]
    with zipfile.ZipFile(file, "w") as archive:
        for stand_in, extra in zip(stand_ins, extras or [b""] * len(names), strict=True):
            info = zipfile.ZipInfo(stand_in)
            info.extra = extra
            archive.writestr(info, b"")
    data = file.getvalue()
    for stand_in, name in zip(stand_ins, names, strict=True):
        data = data.replace(stand_in.encode(), name)
    return [entry.person for entry in Archive(io.BytesIO(data), Limits(100, 1 << 20)).entries(**options)]


def unicode_path(stored, name):
    return struct.pack("<HHBI", 0x7075, 5 + len(name.encode()), 1, zlib.crc32(stored)) + name.encode()


def test_the_unicode_path_field_gives_the_name_unless_it_is_stale():
    names = [b"__/1.pgm", b"__/2.pgm", b"Bob/1.pgm"]
    extras = [
        unicode_path(names[0], "山田/1.pgm"),
        struct.pack("<HHB", 0x5455, 1, 0) + unicode_path(names[1], "Ève/2.pgm"),
        unicode_path(b"Ada/1.pgm", "Ada/1.pgm"),
    ]
    assert people(names, extras) == ["山田", "Ève", "Bob"]


def test_unflagged_names_are_utf8_or_western():
    names = ["Юлия/1.jpg".encode(), "José\\1.jpg".encode("cp437"), "Groß/1.jpg".encode("cp437")]
    assert people(names) == ["Юлия", "José", "Groß"]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("shift_jis", ["能登 太郎", "能見 花子", "山田"]),
        ("gbk", ["张伟", "王芳"]),
        ("cp949", ["김민수", "이영희"]),
        ("cp866", ["Юлия", "Иван"]),
    ],
)
def test_an_unstated_encoding_is_named_as_the_cause(encoding, names):
    with pytest.raises(InvalidError, match="encoding"):
        people([f"{name}/1.jpg".encode(encoding) for name in names])
    with pytest.raises(InvalidError, match="encoding"):
        people([f"{name}.jpg".encode(encoding) for name in names], names_from_files=True)


def test_garbled_names_that_name_nobody_do_no_harm():
    assert people([f"Фото/{name}/Фото.jpg".encode("cp866") for name in ("ada", "bob")]) == ["ada", "bob"]
