"""The log of visits, on both databases."""

import io
import re
import zipfile
from uuid import uuid4

import pytest

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.data import orl
from scripts.harness.servers import Server, wait_for
from scripts.harness.service import sql
from scripts.harness.sockets import answers_to, open_socket, remaining

ADA, STRANGER = orl(5, 1), orl(12, 1)


@pytest.fixture
def door(server):
    collection = Collection.create(server.http, keep_visits_days=7)
    collection.enroll("Ada", ADA)
    return collection


def stored(server, door):
    """The rows of visits and of unsorted faces, whether or not they are listed."""
    count = "SELECT count(*) FROM {} WHERE collection_pk = (SELECT pk FROM collections WHERE name = :name)"
    return [
        sql(server.database_url, count.format(table), name=door.name)[0][0]
        for table in ("visits", "unsorted_faces")
    ]


def visit(door, *images):
    for image in images:
        ok(door.watch([image]))


def test_nothing_is_kept_by_default(server, collection):
    assert len(ok(collection.watch([STRANGER]))["visits"]) == 1
    assert collection.state()["keep_visits_days"] is None
    assert stored(server, collection) == [0, 0]


def test_visits_are_listed_newest_first_by_subject_and_by_time(door):
    visit(door, ADA, STRANGER)
    stranger, ada = door.items("/visits", limit=1)
    assert (ada["subject"], ada["face_id"], stranger["decision"]) == ("Ada", None, "unknown")
    assert door.items("/visits", subject_id=ada["subject_id"]) == [ada]
    assert door.items("/visits", since=stranger["ended_at"]) == [stranger]
    assert len(door.items("/visits", since="0001-01-01T00:00:00+05:00")) == 2
    (face,) = door.items("/unsorted")
    assert (face["id"], face["expires_at"]) == (stranger["face_id"], stranger["expires_at"])


def test_a_camera_cannot_read_the_log(server, door):
    key = ok(server.http.post("/v1/keys", json={"role": "identify"}), 201)["key"]
    assert server.client(key).get(f"{door.path}/visits").status_code == 403


def test_a_visit_follows_its_face_through_naming_merging_and_erasure(server, door):
    visit(door, STRANGER)
    naming = {"face_ids": [door.items("/visits")[0]["face_id"]], "subject": "Cy"}
    cy, ada = ok(door.post("/unsorted/assign", json=naming))["subject_id"], door.subject("Ada")["id"]
    assert [each["subject"] for each in door.items("/visits")] == ["Cy"]
    ok(door.post(f"/subjects/{cy}/merge", json={"into": ada}))
    assert [each["subject"] for each in door.items("/visits")] == ["Ada"]
    ok(door.delete(f"/subjects/{ada}"), 204)
    assert stored(server, door) == [0, 0]


def test_erasing_a_persons_unsorted_faces_erases_their_visits(server, door):
    visit(door, STRANGER)
    cy = door.enroll("Cy", STRANGER)[0]["subject_id"]
    assert ok(door.delete(f"/subjects/{cy}?unsorted=true")) == {"unsorted_erased": 1}
    assert stored(server, door) == [0, 0]


def test_a_visitor_leaves_no_audit_entry_and_no_dismissal(server, door):
    visit(door, STRANGER)
    (face,) = door.items("/unsorted")
    assert face["id"] not in server.http.get("/v1/audit").text
    ok(door.delete(f"/unsorted/{face['id']}"), 204)
    assert (
        sql(server.database_url, "SELECT 1 FROM dismissed_faces WHERE sha256 = :it", it=face["sha256"]) == []
    )


def test_a_face_is_kept_as_long_as_its_visit(door):
    visit(door, STRANGER)
    for days in (30, 2):
        ok(door.patch(keep_visits_days=days))
        assert door.items("/unsorted")[0]["expires_at"] == door.items("/visits")[0]["expires_at"]


def test_an_import_brings_a_visitor_only_until_they_expire_or_are_erased(server, door):
    visit(door, STRANGER, orl(13, 1))
    export = zipfile.ZipFile(io.BytesIO(door.get("/export").content))
    with zipfile.ZipFile(aged := io.BytesIO(), "w") as archive:
        for name in export.namelist():
            data = export.read(name)
            archive.writestr(name, re.sub(rb'(?<="expires_at":")\d{4}', b"2000", data, count=1))
    copy = Collection(server.http, uuid4().hex)
    created = [ok(copy.post("/import", content=aged.getvalue()))["unsorted_created"] for _ in range(2)]
    assert created == [1, 0]
    ok(copy.patch(auto_train=False))
    assert stored(server, copy) == [0, 1]
    ok(copy.delete("/visits"), 204)
    assert stored(server, copy) == [0, 0]


def test_visitors_leave_room_for_uploads_and_expire_with_no_worker(tmp_path):
    with Server(tmp_path, "--no-trainer", max_unsorted_faces=2) as server:
        door = Collection.create(server.http, keep_visits_days=7)
        visit(door, STRANGER, orl(13, 1))
        ok(door.post("/unsorted", files={"file": ADA}), 201)
        assert stored(server, door) == [2, 2]
        sql(server.database_url, "UPDATE visits SET ended_at = '2001-01-01 00:00:00'")
        wait_for(lambda: stored(server, door) == [0, 1], 30)


def test_nothing_is_kept_of_somebody_erased_while_in_view(server, door):
    with open_socket(server.url, door) as socket:
        answers_to(socket, ADA)
        ok(door.delete(f"/subjects/{door.subject('Ada')['id']}"), 204)
        socket.send('{"end": true}')
        assert [each["visit"]["subject"] for each in remaining(socket)] == [None, None]
    assert stored(server, door) == [0, 0]


def test_a_socket_that_breaks_off_leaves_its_visits(server, door):
    with open_socket(server.url, door) as socket:
        answers_to(socket, ADA)
    assert wait_for(lambda: door.items("/visits"), 30)[0]["subject"] == "Ada"


def test_a_refused_burst_leaves_nothing(server, door):
    refused(door.watch([ADA, STRANGER, STRANGER, b""], fps=0.1), 415, "empty_image")
    assert stored(server, door) == [0, 0]


@pytest.mark.parametrize("ending", ["shortened", "switched off", "erased"])
def test_visits_go_with_their_faces(server, door, ending):
    visit(door, ADA, STRANGER)
    assert stored(server, door) == [2, 1]
    if ending == "erased":
        ok(door.delete("/visits"), 204)
    else:
        ok(door.patch(keep_visits_days=1e-9 if ending == "shortened" else None))
    assert door.items("/visits") == []
    wait_for(lambda: stored(server, door) == [0, 0], 60)
