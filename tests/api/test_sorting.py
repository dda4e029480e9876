"""Photos with no names: storing their faces, grouping, naming, dismissing, searching and erasing them."""

import io
import json
import zipfile
from contextlib import ExitStack
from uuid import uuid4

import pytest

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.data import encode, orl, orl_photo, orl_pixels
from scripts.harness.networks import network_files
from scripts.harness.servers import Server, postgres_database, wait_for
from scripts.harness.service import QUICK, sql
from tests.needs import require_postgres
from volterrafaces.errors import UnavailableError
from volterrafaces.schemas.sorting import GroupFilter
from volterrafaces.server.config import Settings
from volterrafaces.server.db import stored_faces
from volterrafaces.server.db.lookup import collection_named
from volterrafaces.server.runtime import build_context
from volterrafaces.server.services.sorting import signed_faces
from volterrafaces.server.services.sorting.groups import list_groups
from volterrafaces.sorting import grouping

LIMIT = 12


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def service(request, tmp_path_factory):
    settings = QUICK | {"models_dir": network_files(), "max_unsorted_faces": LIMIT}
    with ExitStack() as stack:
        if request.param == "postgres":
            require_postgres()
            settings["database_url"] = stack.enter_context(postgres_database())
        yield stack.enter_context(Server(tmp_path_factory.mktemp("sorting"), **settings))


@pytest.fixture
def album(service):
    return Collection.create(service.http, engine="hybrid", framing="photos", auto_train=True)


def send(collection, *images, **fields):
    files = [("file", (f"{number}.png", image)) for number, image in enumerate(images)]
    return collection.post("/unsorted", files=files, data=fields)


def add(collection, *shots):
    """Each (person, shot) as a photo of its own, with the reference `person/shot`. Returns the ids."""
    references = [f"{person}/{shot}" for person, shot in shots]
    reply = ok(send(collection, *map(orl_photo, shots), reference=references), 201)
    assert [face["reference"] for face in reply["faces"]] == references
    return [face["id"] for face in reply["faces"]]


def groups(collection, **params):
    return [set(group["face_ids"]) for group in collection.items("/groups", **params)]


def assign(collection, ids, **whose):
    return collection.post("/unsorted/assign", json={"face_ids": list(ids), **whose})


def test_faces_are_grouped_by_person_and_named_a_group_at_a_time(album):
    ada, bob, other = add(album, (5, 1), (5, 2), (5, 3)), add(album, (22, 1), (22, 2)), add(album, (13, 1))
    assert groups(album) == groups(album, limit=1) == [set(ada), set(bob), set(other)]
    assert groups(album, min_size=2) == [set(ada), set(bob)]
    assert groups(album, cursor=9) == []
    later = add(album, (22, 3), (22, 4))
    assert groups(album)[0] == {*bob, *later}

    named = ok(assign(album, ada[:2], subject="Ada", display_name="Countess"))
    assert [(face["id"], face["reference"]) for face in named["faces"]] == [(ada[0], "5/1"), (ada[1], "5/2")]
    assert album.get(f"/faces/{ada[0]}/image").content.startswith(b"\x89PNG")
    answer = album.face(orl_photo((5, 4)))
    assert (answer["subject"], answer["display_name"]) == ("Ada", "Countess")
    assert "display_name" not in answer["candidates"][0]
    suggested = {g["face_ids"][0]: g["suggestion"] for g in album.items("/groups") if g["suggestion"]}
    assert list(suggested) == [ada[2]]
    assert suggested[ada[2]]["subject_id"] == named["subject_id"]

    ok(album.patch(f"/subjects/{named['subject_id']}", display_name="Ada L."))
    assert album.face(orl_photo((5, 4)))["display_name"] == "Ada L."
    ok(album.patch(f"/subjects/{named['subject_id']}", enabled=False))
    assert not any(group["suggestion"] for group in album.items("/groups"))


def test_an_unsorted_face_is_no_part_of_the_gallery(album):
    (id,) = add(album, (5, 1))
    state = album.state()
    assert (state["unsorted_count"], state["face_count"], state["changes_since_training"]) == (1, 0, 0)
    assert album.face(orl_photo((5, 1)))["candidates"] == album.items("/faces") == []
    refused(album.get(f"/faces/{id}"), 404, "face_not_found")
    assert ok(album.get(f"/unsorted/{id}")) == album.items("/unsorted", reference="5/1")[0]
    assert album.get(f"/unsorted/{id}/thumbnail").headers["content-type"] == "image/jpeg"
    assert album.get(f"/unsorted/{id}/image").headers["content-type"] == "image/png"
    refused(album.patch(framing="crops"), 409, "collection_not_empty")
    assert album.items("/trainings") == []


def test_a_photo_sent_again_brings_back_no_face_that_was_named_or_dismissed(album):
    photo = orl_photo((5, 1), (22, 1), (13, 1))
    first, second, third = ok(send(album, photo, reference="party.png", metadata='{"year": 1}'), 201)["faces"]
    box = "{x},{y},{width},{height}".format(**first["box"])
    (enrolled,) = album.enroll("Ada", photo, box=box)
    assert (enrolled["id"], enrolled["reference"], enrolled["metadata"]) == (
        first["id"],
        "party.png",
        {"year": 1},
    )
    ok(album.delete(f"/unsorted/{second['id']}"), 204)
    refused(album.get(f"/unsorted/{second['id']}/image"), 404, "face_not_found")

    again = ok(send(album, photo, reference="copy.png"), 201)
    assert (again["named"], again["dismissed"]) == (1, 1)
    assert again["faces"] == [third | {"created": False}]
    ok(album.delete("/dismissed"), 204)
    assert sum(face["created"] for face in ok(send(album, photo), 201)["faces"]) == 1
    ok(album.delete("/unsorted"), 204)
    assert (album.state()["unsorted_count"], album.state()["face_count"]) == (0, 1)


def test_assigning_and_dismissing_are_all_or_nothing(album):
    ids = add(album, (5, 1), (5, 2))
    missing = str(uuid4())
    assert refused(assign(album, [*ids, missing], subject="Ada"), 404, "face_not_found")["face_ids"] == [
        missing
    ]
    refused(assign(album, ids, subject_id=missing), 404, "subject_not_found")
    refused(assign(album, ids), 422, "subject_required")
    refused(album.post("/unsorted/dismiss", json={"face_ids": [ids[0], "x"]}), 404, "face_not_found")
    assert (album.state()["unsorted_count"], album.items("/subjects")) == (2, [])
    assert ok(album.post("/unsorted/dismiss", json={"face_ids": [*ids, ids[0].upper()]})) == {"dismissed": 2}


def test_a_photo_of_nobody_is_no_error_and_a_bad_file_is_named(album):
    nobody = encode(orl_pixels(1, 1) * 0)
    assert ok(send(album, nobody), 201)["faces"] == []
    assert [each["filename"] for each in ok(send(album, nobody, b"text"), 201)["rejected"]] == ["1.png"]
    refused(send(album, b"text"), 415, "not_an_image")
    for wrong in ({"reference": ["a", "b"]}, {"reference": "x" * 3000}, {"metadata": "{"}):
        refused(send(album, nobody, **wrong), 422, "invalid_request")


def test_faces_past_the_limit_are_refused(service):
    crops = Collection.create(service.http)
    stored = [orl(person, 1) for person in range(1, LIMIT + 1)]
    assert len(ok(send(crops, *stored), 201)["faces"]) == LIMIT
    assert str(LIMIT) in refused(send(crops, orl(30, 1)), 409, "too_many_unsorted")["detail"]
    ok(send(crops, stored[0]), 201)
    assert crops.state()["unsorted_count"] == LIMIT


def test_a_face_keeps_the_reference_and_metadata_that_it_is_given(service):
    crops = Collection.create(service.http)
    (plain,) = crops.enroll("Ada", orl(5, 1))
    assert (plain["reference"], plain["metadata"]) == (None, {})
    crops.enroll("Ada", orl(5, 1), orl(5, 2), reference=["a", "b"], metadata="[1]")
    assert [(face["id"], face["metadata"]) for face in crops.items("/faces", reference="a")] == [
        (plain["id"], [1])
    ]
    ok(crops.patch(f"/faces/{plain['id']}", reference=None, metadata=[True]))
    changed = ok(crops.get(f"/faces/{plain['id']}"))
    assert (changed["reference"], json.dumps(changed["metadata"]), changed["subject"]) == (
        None,
        "[true]",
        "Ada",
    )


def test_a_search_finds_named_and_unsorted_faces(album):
    assert ok(album.post("/search", content=orl_photo((5, 3))))["faces"] == []
    add(album, (5, 1), (22, 1), (13, 1))
    album.enroll("Ada", orl_photo((5, 2)), reference="5/2")
    album.enroll("Bob", orl_photo((22, 2)))
    faces = ok(album.post("/search?limit=4", content=orl_photo((5, 3))))["faces"]
    assert {(face["subject"], face["reference"]) for face in faces[:2]} == {("Ada", "5/2"), (None, "5/1")}
    assert [face["match"] for face in faces] == [True, True, False, False]
    refused(album.post("/search", content=orl_photo((5, 3), (22, 3))), 422, "multiple_faces")


@pytest.mark.parametrize("enabled", [True, False])
def test_deleting_a_subject_erases_their_unsorted_faces_only_if_asked(album, enabled):
    add(album, (5, 1), (5, 2), (22, 1), (13, 1))
    ada, bob = (album.enroll(str(person), orl_photo((person, 3)))[0]["subject_id"] for person in (5, 22))
    ok(album.patch(f"/subjects/{ada}", enabled=enabled))
    ok(album.delete(f"/subjects/{bob}"), 204)
    assert ok(album.delete(f"/subjects/{ada}?unsorted=true")) == {"unsorted_erased": 2}
    assert [face["reference"] for face in album.items("/unsorted")] == ["22/1", "13/1"]
    assert album.items("/subjects") == []


def test_erased_and_expired_faces_leave_nothing_behind(service, album):
    marker = uuid4().hex
    first, second = ok(send(album, orl_photo((5, 1), (22, 1)), reference=marker), 201)["faces"]
    ok(album.delete(f"/unsorted/{first['id']}"), 204)
    expire = "UPDATE unsorted_faces SET expires_at = created_at WHERE id = :id"
    sql(service.database_url, expire, id=second["id"])
    wait_for(lambda: not (album.state()["unsorted_count"] or album.state()["erasure_pending"]))
    assert not any(marker.encode() in file.read_bytes() for file in service.folder.rglob("*.db*"))
    log = ok(service.http.get("/v1/audit"))["items"]
    assert [e["action"] for e in log if e["target_id"] == first["id"]] == [
        "unsorted.dismiss",
        "unsorted.create",
    ]
    assert album.items("/trainings") == []


def test_groups_outlast_a_change_of_engine_and_a_training(service):
    album = Collection.create(service.http, framing="photos")
    ada, bob = add(album, (5, 1), (5, 2), (5, 3)), add(album, (22, 1), (22, 2))
    assert all(group <= set(ada) or group <= set(bob) for group in groups(album))
    ok(album.patch(engine="hybrid"))
    assert groups(album) == [set(ada), set(bob)]
    ok(assign(album, ada[:1], subject="Ada"))
    album.train()
    assert groups(album) == [set(ada[1:]), set(bob)]


@pytest.fixture
def replica(service, album):
    """Lists the album's groups in this process, on the service's database."""
    ctx = build_context(Settings(database_url=service.database_url, models_dir=network_files()))
    yield lambda: list_groups(ctx, collection_named(ctx.db, album.name), GroupFilter())
    ctx.db.close()


def test_a_grouping_that_runs_out_of_time_goes_on_where_it_stopped(service, album, replica, monkeypatch):
    ada, bob = add(album, (5, 1), (5, 2), (5, 3)), add(album, (22, 1), (22, 2))
    sql(service.database_url, "UPDATE unsorted_faces SET signature_key = 'an earlier one'")
    monkeypatch.setattr(signed_faces, "_SECONDS", -1)
    monkeypatch.setattr(stored_faces, "_BATCH", 2)
    monkeypatch.setattr(grouping, "_STEP", 2)
    # First the signatures, then the groups.
    for left in (3, 1, 3, 1):
        with pytest.raises(UnavailableError, match=f"^{left} unsorted"):
            replica()
    assert [set(group.face_ids) for group in replica().items] == groups(album) == [set(ada), set(bob)]


def test_a_replica_that_is_overtaken_keeps_the_others_groups(album, replica, monkeypatch):
    bob, keep = add(album, (22, 1)), signed_faces._keep_labels
    groups(album)
    ada = add(album, (5, 1))

    def overtaken(ctx, ref, key, faces, labels):
        ada.extend(add(album, (5, 2)))
        groups(album)
        # As if this replica had judged a doubtful face otherwise.
        keep(ctx, ref, key, faces, labels * 0 + labels[0])

    monkeypatch.setattr(signed_faces, "_keep_labels", overtaken)
    replica()
    assert groups(album) == [set(ada), set(bob)]


def test_an_export_carries_all_of_it(service, album):
    ids = add(album, (5, 1), (5, 2), (22, 1), (13, 1))
    ok(assign(album, ids[:1], subject="Ada"))
    ok(album.patch(f"/faces/{ids[0]}", metadata={"year": 1843}))
    ok(album.delete(f"/unsorted/{ids[3]}"), 204)
    archive = album.get("/export").content
    with zipfile.ZipFile(io.BytesIO(archive)) as unpacked:
        assert set(json.loads(unpacked.read("dismissed.jsonl"))) == {"sha256", "box"}

    copy = Collection(service.http, uuid4().hex)
    assert ok(copy.post("/import", content=archive))["unsorted_created"] == 2
    for path in ("/faces", "/unsorted"):
        assert copy.items(path) == album.items(path)
    assert groups(copy) == groups(album)
    assert ok(send(copy, orl_photo((13, 1))), 201)["dismissed"] == 1

    sql(service.database_url, "DELETE FROM unsorted_faces WHERE id = :id", id=ids[2])
    assert ok(copy.post("/import", content=archive))["unsorted_created"] == 1
    other = Collection.create(service.http)
    ok(send(other, orl(1, 1)), 201)
    refused(other.post("/import", content=archive), 409, "collection_not_empty")


def test_an_export_of_unsorted_faces_alone_keeps_the_engine_that_grouped_them(service):
    default, copy = Collection(service.http, "default"), Collection(service.http, uuid4().hex)
    ids = add(default, (5, 1), (5, 2))
    imported = ok(copy.post("/import", content=default.get("/export").content))["collection"]
    assert (imported["engine"], imported["false_match_rate"]) == (
        "hybrid",
        default.state()["false_match_rate"],
    )
    assert groups(copy) == [set(ids)]
