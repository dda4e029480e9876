"""A request under way ends with its key, and with its collection."""

import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import IncompleteRead

import pytest

from scripts.harness.api_client import Collection, ok
from scripts.harness.data import orl_photo
from scripts.harness.servers import wait_for
from scripts.harness.synthetic import face, populate
from tests.operations.slow import SlowDownload, SlowUpload, slow_enrollment

FACES = 900


@pytest.fixture(scope="module")
def folders():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for number in range(FACES):
            archive.writestr(f"p{number // 10}/{number}.png", face(number // 10, number))
    return data.getvalue()


class Tenant(Collection):
    """A new collection, through a key that is bound to it. `owner` is the same through the admin's."""

    def __init__(self, server, framing="crops"):
        self.owner = Collection.create(server.http, framing=framing)
        self._key = ok(
            server.http.post("/v1/keys", json={"role": "admin", "collection": self.owner.name}), 201
        )
        super().__init__(server.client(self._key["key"]), self.owner.name)

    def revoke(self):
        ok(self.owner.http.delete(f"/v1/keys/{self._key['id']}"), 204)

    def recreate(self):
        ok(self.owner.delete(), 204)
        Collection.create(self.owner.http, name=self.name, framing="crops")

    def face_count(self):
        return self.owner.state()["face_count"]


@pytest.mark.parametrize("end", [Tenant.revoke, Tenant.recreate])
def test_an_upload_that_outlasts_its_key_neither_reads_nor_writes(server, end):
    tenant = Tenant(server)
    uploads = [
        SlowUpload(tenant.http, f"{tenant.path}/identify", content=face(1, 9)),
        SlowUpload(tenant.http, f"{tenant.path}/subjects", json={"name": "late"}),
        slow_enrollment(tenant, 2),
    ]
    end(tenant)
    populate(tenant.owner, [1])
    for upload in uploads:
        with closing(upload):
            assert json.load(upload.finish())["code"] == "invalid_key"
    assert [subject["name"] for subject in tenant.owner.items("/subjects")] == ["p1"]


def test_an_upload_of_the_admin_does_not_land_in_a_new_collection_of_the_same_name(server):
    tenant = Tenant(server)
    with closing(slow_enrollment(tenant.owner, 2)) as upload:
        tenant.recreate()
        assert json.load(upload.finish())["code"] == "collection_not_found"
    assert tenant.face_count() == 0


def interrupted(tenant, end, path, archive):
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(tenant.post, path, content=archive)
        wait_for(tenant.face_count)
        end(tenant)
        stored = tenant.face_count()
        assert running.result().json()["code"] in ("invalid_key", "collection_not_found")
    assert tenant.face_count() == stored < FACES


@pytest.mark.parametrize("end", [Tenant.revoke, Tenant.recreate])
def test_a_bulk_enrollment_stops_with_its_key(server, folders, end):
    interrupted(Tenant(server), end, "/faces/bulk", folders)


def test_a_bulk_enrollment_of_only_repeats_tells_a_revoked_key_nothing(server):
    tenant, photo = Tenant(server, "photos"), orl_photo((1, 1))
    tenant.enroll("ada", photo)
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ada/first.png", orl_photo((1, 3)))
        for number in range(FACES):
            archive.writestr(f"ada/{number}.png", photo)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(tenant.post, "/faces/bulk", content=data.getvalue())
        wait_for(lambda: tenant.face_count() == 2)
        tenant.revoke()
        assert running.result().json()["code"] == "invalid_key"


def test_an_export_and_an_import_stop_with_their_key(server, folders):
    tenant = Tenant(server)
    ok(tenant.post("/faces/bulk", content=folders))
    interrupted(Tenant(server), Tenant.revoke, "/import", tenant.get("/export").content)

    with closing(SlowDownload(tenant.http, f"{tenant.path}/export")) as download:
        tenant.revoke()
        with pytest.raises(IncompleteRead) as cut:
            download.reply.read()
    assert b'"p1"' not in cut.value.partial
    assert '"event": "reply broken off"' in server.log
