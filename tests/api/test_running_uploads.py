"""What becomes of an upload's later files when its people change, and of a file that is sent again."""

import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from PIL import Image

from scripts.harness.api_client import Collection, ok
from scripts.harness.data import orl_photo
from scripts.harness.servers import wait_for
from scripts.harness.synthetic import face

pytestmark = pytest.mark.slow


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return buffer.getvalue()


def test_a_person_deleted_or_renamed_during_a_bulk_enrollment_stays_so(collection):
    names = ("ada", "bob", "cy")
    archive = zipped(
        {f"{name}/{shot}.png": face(n, shot) for shot in range(400) for n, name in enumerate(names)}
    )
    with ThreadPoolExecutor(1) as pool:
        upload = pool.submit(collection.post, "/faces/bulk", content=archive)
        ada, bob, _ = wait_for(lambda: collection.items("/subjects"))
        ok(collection.delete(f"/subjects/{ada['id']}"), 204)
        ok(collection.patch(f"/subjects/{bob['id']}", name="robert"))
        files = ok(upload.result())["files"]

    assert [(each["name"], each["face_count"]) for each in collection.items("/subjects")] == [
        ("robert", 400),
        ("cy", 400),
    ]
    assert [(each["code"], each["subject"]) for each in files[-3:-1]] == [
        ("subject_not_found", "ada"),
        (None, "robert"),
    ]
    assert collection.enroll("ada", face(0, 0))[0]["created"]


@pytest.mark.parametrize("choice", [{}, {"pick": "central"}])
def test_sending_a_file_again_replaces_the_poorer_copy_of_that_very_face(server, choice):
    source, photo = Collection.create(server.http, framing="photos"), orl_photo((5, 1), (2, 1), (3, 1))
    (first,) = source.enroll("ada", photo, box="40,40,184,224")
    whole = source.get(f"/faces/{first['id']}/image").content

    # The export that release 0.1.0 would have made, with the face at half its detail.
    export = zipfile.ZipFile(io.BytesIO(source.get("/export").content))
    files = {path: export.read(path) for path in export.namelist()}
    record, (image,) = json.loads(files["faces.jsonl"]), (path for path in files if path.endswith(".png"))
    record = {name: record[name] for name in ("id", "subject_id", "sha256", "box", "alignment", "created_at")}
    poorer = io.BytesIO()
    Image.open(io.BytesIO(whole)).reduce(2).save(poorer, "PNG")
    files |= {
        image: poorer.getvalue(),
        "faces.jsonl": json.dumps(record | {"alignment": [value / 2 for value in record["alignment"]]}),
        "manifest.json": json.dumps(json.loads(files["manifest.json"]) | {"version": 1}),
    }
    old = Collection(server.http, uuid4().hex)
    ok(old.post("/import", content=zipped(files)))
    assert old.get(f"/faces/{first['id']}/image").content != whole

    assert old.enroll("ada", photo, **choice) == [first | {"created": False}]
    assert old.get(f"/faces/{first['id']}/image").content == whole
    assert old.state()["face_count"] == 1
    assert old.face(orl_photo((5, 1)), explain=True)["explanation"]["closest_face_id"] == first["id"]

    (again,) = old.enroll("ada", photo, reference="party.png", **choice)
    assert (again["id"], again["reference"]) == (first["id"], "party.png")
