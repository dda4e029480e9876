import io
import json
import random
import resource
import socket
import sqlite3
import unicodedata
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from uuid import uuid4

import httpx
import numpy as np
import pytest
from PIL import Image

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.data import encode, orl, orl_photo, orl_pixels
from scripts.harness.servers import Server, wait_for

NAMES = ["[a]", "a/b", "=1+1", "<b>x</b>", "Женя", "🙂"]


def zipped(files, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return buffer.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {path: archive.read(path) for path in archive.namelist()}


def export(collection):
    response = collection.get("/export")
    assert (response.status_code, response.headers["content-type"]) == (200, "application/zip")
    return response.content


@contextmanager
def slow_export(collection):
    """A download that stalls while it is not read. The kernel's own buffer could grow to hold all of it."""
    narrow = httpx.HTTPTransport(socket_options=[(socket.SOL_SOCKET, socket.SO_RCVBUF, 256 << 10)])
    http = collection.http
    with (
        httpx.Client(base_url=http.base_url, headers=http.headers, timeout=120, transport=narrow) as client,
        client.stream("GET", f"{collection.path}/export") as download,
    ):
        yield download


def absent(server):
    return Collection(server.http, uuid4().hex)


def imported(server, data):
    collection = absent(server)
    ok(collection.post("/import", content=data))
    return collection


def held(collection):
    """All that an export holds, but for its date and the collection's name."""
    files = unzipped(export(collection))
    manifest = json.loads(files.pop("manifest.json"))
    del manifest["exported_at"], manifest["collection"]["name"]
    return manifest, files


def edited(files, path, **values):
    """The archive with other values in the first record of `path`."""
    first, *rest = files[path].splitlines() if path.endswith("l") else [files[path]]
    return files | {path: b"\n".join([json.dumps(json.loads(first) | values).encode(), *rest])}


def bulk(collection, data, **params):
    return ok(collection.post("/faces/bulk", content=data, params=params))


def outcomes(reply):
    return {file["filename"]: file["code"] or file["status"] for file in reply["files"]}


@pytest.fixture(scope="module")
def small_export(sqlite_server):
    return unzipped(export(Collection.create(sqlite_server.http).enroll_orl([1, 2], [1, 2])))


@pytest.fixture(scope="module")
def large_export(sqlite_server):
    """600 faces, in far more bytes than a socket holds."""
    noise = np.random.default_rng(0)
    collection = Collection.create(sqlite_server.http, framing="crops")
    files = {}
    for number in range(600):
        pixels = orl_pixels(number // 15 + 1, number % 10 + 1).repeat(2, 0).repeat(2, 1)
        files[f"s{number // 15}/{number}.bmp"] = encode(
            pixels | noise.integers(0, 16, pixels.shape, "u1"), "BMP"
        )
    assert bulk(collection, zipped(files))["enrolled"] == 600
    return export(collection)


@pytest.mark.parametrize("framing", ["crops", "photos"])
def test_a_collection_moves_to_postgres_and_back_with_the_same_answers(
    sqlite_server, postgres_server, framing
):
    image = orl if framing == "crops" else lambda *face: orl_photo(face)
    source = Collection.create(
        sqlite_server.http, framing=framing, false_match_rate=0.05, options={"mirror": True}
    )
    for person, name in enumerate(NAMES, 1):
        source.enroll(name, *(image(person, shot) for shot in (1, 2, 3)))
    metadata = {"n": 2**70, "f": 0.1, "text": "é\n\x00\u2028", "list": [None, True]}
    ok(source.patch(f"/subjects/{source.subject('a/b')['id']}", enabled=False, metadata=metadata))
    ok(source.post("/subjects", json={"name": "faceless", "display_name": "Nobody", "metadata": None}), 201)

    there = imported(postgres_server, export(source))
    back = absent(sqlite_server)
    ok(back.post("/import", files={"file": ("any name", export(there))}))

    assert there.first(image(1, 1)) == "[a]"
    source.train()
    for copy in (there, back):
        assert held(copy) == held(source)
        assert copy.items("/subjects") == source.items("/subjects")
        assert copy.items("/faces") == source.items("/faces")
        assert len(copy.items("/subjects", search="NOBODY")) == 1
        assert not copy.enroll("[a]", image(1, 1))[0]["created"]
        copy.train()
        for person in (1, 2, 5, 9):
            assert copy.identify(image(person, 7)) == source.identify(image(person, 7))


def test_an_export_is_a_manifest_and_ordinary_images(small_export):
    manifest = json.loads(small_export["manifest.json"])
    assert (manifest["version"], manifest["subject_count"], manifest["face_count"]) == (2, 2, 4)
    face = json.loads(small_export["faces.jsonl"].splitlines()[0])
    stored = small_export[f"faces/{face['subject_id']}/{face['id']}.png"]
    np.testing.assert_array_equal(Image.open(io.BytesIO(stored), formats=["PNG"]), orl_pixels(1, 1))


def test_an_export_that_was_saved_again_in_an_editor_imports_the_same(sqlite_server, small_export):
    saved = {
        path: data if path.endswith(".png") else b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n \r\n") + b"\r\n"
        for path, data in small_export.items()
    }
    clean, again = (held(imported(sqlite_server, zipped(files))) for files in (small_export, saved))
    assert again == clean
    endless = small_export | {"faces.jsonl": b"\n" * 2_000_000 + small_export["faces.jsonl"]}
    refused(absent(sqlite_server).post("/import", content=zipped(endless)), 413, "archive_too_large")


def test_an_empty_collection_moves_too(server):
    source = Collection.create(server.http, engine="kdda-svm", framing="photos")
    assert held(imported(server, export(source))) == held(source)
    refused(absent(server).get("/export"), 404, "collection_not_found")


def test_only_a_new_or_empty_collection_takes_an_import(collection, small_export):
    data = zipped({f"zipped again/{path}": data for path, data in small_export.items()}, zipfile.ZIP_DEFLATED)
    assert ok(collection.post("/import", content=data))["faces_created"] == 4
    assert ok(collection.post("/import", content=data))["faces_created"] == 0

    ok(collection.delete(f"/subjects/{collection.subject('s2')['id']}"), 204)
    refused(collection.post("/import", content=data), 409, "collection_not_empty")
    assert [subject["name"] for subject in collection.items("/subjects")] == ["s1"]


def test_a_bad_archive_changes_nothing(server, small_export):
    files = small_export
    last_image = [path for path in files if path.endswith(".png")][-1]
    settings = json.loads(files["manifest.json"])["collection"]
    second_face = json.loads(files["faces.jsonl"].splitlines()[1])
    cases = [
        ("not_an_export", {"ada/1.png": orl(1, 1)}),
        ("archive_too_new", edited(files, "manifest.json", version=3, novelty=1)),
        ("invalid_options", edited(files, "manifest.json", collection=settings | {"options": {"no": 1}})),
    ] + [
        ("invalid_archive", each)
        for each in (
            files | {"manifest.json": b"[" * 10_000},
            files | {last_image: files[last_image][:-100]},
            files | {last_image: encode(np.zeros((300, 300), np.uint8))},
            {path: data for path, data in files.items() if path != last_image},
            edited(files, "manifest.json", face_count=5),
            edited(files, "manifest.json", collection=settings | {"false_match_rate": 1}),
            edited(files, "faces.jsonl", alignment=[30, 0, 5, 5]),
            edited(files, "subjects.jsonl", name="a\x00"),
            edited(files, "subjects.jsonl", name=" s2 "),
            edited(files, "subjects.jsonl", metadata="x" * 20_000),
            edited(files, "subjects.jsonl", metadata=float("nan")),
            edited(files, "subjects.jsonl", created_at="0001-01-01T00:00:00+14:00"),
            edited(files, "faces.jsonl", id="../../x"),
            edited(files, "faces.jsonl", subject_id=str(uuid4())),
            edited(files, "faces.jsonl", sha256=second_face["sha256"]),
            edited(files, "faces.jsonl", box=[0, 0, 2**70, 1]),
            edited(files, "faces.jsonl", alignment=[1e300, 0, 0, 0]),
        )
    ]
    target = absent(server)
    for code, case in cases:
        refused(target.post("/import", content=zipped(case)), 422, code)
    refused(target.post("/import", content=zipped(files)[:-30]), 415, "not_an_archive")
    refused(target.get(), 404, "collection_not_found")


def test_no_damage_to_an_archive_is_a_server_fault(sqlite_server, small_export):
    chance, sound = random.Random(0), zipped(small_export, zipfile.ZIP_DEFLATED)
    collection, statuses = Collection.create(sqlite_server.http), set()
    for _ in range(100):
        data = bytearray(sound)
        for _ in range(chance.randint(1, 3)):
            data[-chance.randint(1, 2000)] = chance.choice([0, 255, chance.randrange(256)])
        statuses.add(absent(sqlite_server).post("/import", content=bytes(data)).status_code)
        statuses.add(collection.post("/faces/bulk", content=bytes(data)).status_code)
    assert {200, 415} <= statuses <= {200, 413, 415, 422}


def test_a_killed_import_goes_on_when_sent_again(tmp_path, large_export):
    with Server(tmp_path, "--no-trainer") as server, ThreadPoolExecutor() as pool:
        target = absent(server)
        first = pool.submit(target.post, "/import", content=large_export)
        wait_for(lambda: target.get().json().get("face_count"))
        server.kill()
        assert isinstance(first.exception(), httpx.TransportError)
        server.start()
        stored = target.state()["face_count"]
        assert ok(target.post("/import", content=large_export))["faces_created"] == 600 - stored > 0
        assert held(target)[1].items() <= unzipped(large_export).items()


def test_a_stalled_export_holds_nothing_and_leaves_out_who_is_erased(sqlite_server, large_export):
    source = imported(sqlite_server, large_export)
    with slow_export(source) as download:
        chunks = download.iter_bytes()
        start = next(chunks)
        ok(source.delete(f"/subjects/{source.subject('s39')['id']}"), 204)
        source.enroll("late", orl(1, 1))
        with closing(sqlite3.connect(sqlite_server.data_dir / "volterrafaces.db")) as database:
            wait_for(lambda: database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0, 30)
        data = start + b"".join(chunks)
    copy = imported(sqlite_server, data)
    assert {each["name"]: each["face_count"] for each in copy.items("/subjects")} == {
        f"s{person}": 15 for person in range(39)
    }


def test_an_export_breaks_off_if_its_collection_is_deleted(sqlite_server, large_export):
    source = imported(sqlite_server, large_export)
    with slow_export(source) as download:
        ok(source.delete(), 204)
        with pytest.raises(httpx.TransportError):
            download.read()


def test_a_full_temporary_folder_is_a_503(sqlite_server):
    collection, pid, data = Collection.create(sqlite_server.http), sqlite_server.process.pid, bytes(9 << 20)
    before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (8 << 20, before[1]))
    try:
        refused(collection.post("/import", content=data), 503, "storage_full")
        refused(collection.post("/faces/bulk", files={"file": data}), 503, "storage_full")
    finally:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, before)
    refused(collection.post("/import", content=data), 415, "not_an_archive")


def test_bulk_enrollment_gives_a_result_for_each_file(collection):
    expected = {
        "all/ada/1.JPG": (encode(orl_pixels(1, 1), "JPEG"), "enrolled"),
        "all/ada/2019/no extension": (orl(1, 2), "enrolled"),
        "all/ada/copy.png": (orl(1, 2), "duplicate"),
        "all/ada/notes.txt": (b"a note", "not_an_image"),
        "all/ada/Thumbs.db": (b"x", "clutter"),
        "all/bob/1.png": (orl(2, 1), "enrolled"),
        "all/bob/cut.png": (orl(2, 2)[:200], "corrupt_image"),
        "all/bob/page.jpg": (b"<html>", "not_an_image"),
        "all/\x07/1.png": (orl(3, 1), "invalid_name"),
        "all/loose.png": (orl(4, 1), "loose"),
        "../../outside/1.png": (orl(5, 1), "clutter"),
        "__MACOSX/all/ada/._1.JPG": (b"x", "clutter"),
    }
    data = zipped({"all/": b""} | {path: data for path, (data, _) in expected.items()}, zipfile.ZIP_DEFLATED)
    reply = bulk(collection, data)
    assert outcomes(reply) == {path: outcome for path, (_, outcome) in expected.items()}
    assert [reply[key] for key in ("enrolled", "duplicate", "refused", "skipped")] == [3, 1, 3, 5]
    assert collection.first(orl(2, 1)) == "bob"

    again = ok(collection.post("/faces/bulk", files={"file": data}))
    assert (again["enrolled"], again["duplicate"], collection.state()["face_count"]) == (0, 4, 3)


def test_names_survive_the_zips_of_windows_and_macos(collection):
    decomposed = unicodedata.normalize("NFD", "Zoë").encode()
    files = {"Zoë/1.png": orl(1, 1), "#####/2.png": orl(1, 2), "Ren#e\\1.png": orl(2, 1), "Ren#e\\": b""}
    data = zipped(files).replace(b"#####/", decomposed + b"/").replace(b"Ren#e", "Renée".encode("cp437"))
    assert bulk(collection, data)["enrolled"] == 3
    assert {each["name"]: each["face_count"] for each in collection.items("/subjects")} == {
        "Zoë": 2,
        "Renée": 1,
    }


def test_entries_that_cannot_be_unpacked_are_refused_one_by_one(sqlite_server):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for shot in (1, 2, 3):
            archive.writestr(f"ada/{shot}.png", orl(1, shot))
        archive.writestr("ada/4.png", orl(1, 4), zipfile.ZIP_BZIP2)
        archive.writestr("ada/5.png", bytes(33 << 20), zipfile.ZIP_DEFLATED)
        archive.getinfo("ada/2.png").flag_bits |= 1
        archive.getinfo("ada/3.png").CRC ^= 1
    reply = bulk(Collection.create(sqlite_server.http), buffer.getvalue())
    assert list(outcomes(reply).values()) == [
        "enrolled",
        "encrypted_entry",
        "corrupt_entry",
        "unsupported_compression",
        "entry_too_large",
    ]


def test_pick_chooses_the_face_in_an_archive(sqlite_server):
    collection = Collection.create(sqlite_server.http, framing="photos")
    files = {"ada/0.png": orl(1, 1), "ada/1.png": orl_photo((1, 2)), "bob/two.png": orl_photo((2, 1), (3, 1))}
    two = bulk(collection, zipped(files))["files"][2]
    assert (two["code"], len(two["boxes"])) == ("multiple_faces", 2)
    assert outcomes(bulk(collection, zipped(files), pick="largest"))["bob/two.png"] == "enrolled"


def test_an_archive_past_a_limit_is_refused_whole(sqlite_server):
    collection = Collection.create(sqlite_server.http)
    for data in (
        zipped({f"a/{number}": b"" for number in range(50_001)}),
        zipped({f"a/{number}": bytes(25 << 20) for number in range(3)}, zipfile.ZIP_DEFLATED),
        zipped({"a/" * 40 + "1.png": orl(1, 1)}),
    ):
        refused(collection.post("/faces/bulk", content=data), 413, "archive_too_large")
    refused(collection.post("/faces/bulk", content=zipped({"1.png": orl(1, 1)})), 422, "no_people")
    refused(collection.post("/faces/bulk", content=orl(1, 1)), 415, "not_an_archive")
    refused(absent(sqlite_server).post("/faces/bulk", content=b""), 404, "collection_not_found")
