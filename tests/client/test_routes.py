"""The client reaches every route of /v1. For a new route, give the client a method and call it in a tour."""

import re
import zipfile
from datetime import datetime, timedelta

import pytest

from scripts.harness.data import orl_photo
from scripts.harness.servers import ADMIN_KEY
from volterrafaces import Client, ProductError


def tour_people(client):
    ada = client.subjects.create("Ada", metadata={"desk": 4})
    assert client.subjects.update(ada.id, display_name="Ada L.").metadata == {"desk": 4}
    (face,) = client.faces.add([orl_photo((5, 1))], subject_id=ada.id).faces
    typo = client.enroll("Adda", orl_photo((5, 2)))
    assert client.subjects.merge(typo.subject_id, into=ada.id) == client.subjects.get(ada.id)
    bob = client.enroll("Bob", orl_photo((2, 1)))
    stray = client.enroll("Ada", orl_photo((2, 3)))
    assert client.faces.move(stray.id, subject_id=bob.subject_id).subject == "Bob"
    assert [each.id for each in client.faces.where(subject="Ada")] == [face.id, typo.id]
    assert client.faces.image(face.id).startswith(b"\x89PNG")
    assert client.faces.thumbnail(face.id, size=32).startswith(b"\xff\xd8")
    assert client.remove("Bob", stray.id) == client.remove("Bob") == 1
    assert [each.name for each in client.subjects] == ["Ada"]


def tour_questions(client):
    probe = orl_photo((5, 4))
    assert client.identify(probe)[0].subject == "Ada"
    named, refusal, unread = client.identify_each([probe, b"no image", "no such file.jpg"])
    assert (named, refusal.code, unread.code) == (client.identify(probe), "not_an_image", "unreadable_file")
    assert client.verify("Ada", probe)
    assert client.compare(probe, probe)
    assert len(client.detect(probe)) == 1
    assert client.explain(probe).startswith(b"\x89PNG")
    assert client.preview(probe).jpeg.startswith(b"\xff\xd8")


def tour_visits(client):
    client.collections.update(client.collection, keep_visits_days=1)
    (visit,) = client.visits.among([orl_photo((5, 1))])
    since = datetime.now() - timedelta(hours=1)
    assert [each.subject for each in client.visits.where(subject_id=visit.subject_id, since=since)] == ["Ada"]
    client.visits.erase()
    assert not client.visits


def tour_training(client):
    assert client.train().faces == 2
    assert client.trainings.cancel(client.trainings.start().id).id in [job.id for job in client.trainings]
    version = next(iter(client.models)).version
    assert client.models.activate(version).active
    assert client.models.kernels(version).startswith(b"\x89PNG")
    assert list(client.check("same_person")) == []
    with pytest.raises(ProductError, match="no such finding"):
        client.dismiss("0" * 16)


def tour_archives(client, folder):
    client.archives.export(folder / "export.zip")
    copy = client.using(f"{client.collection}-copy")
    assert copy.archives.restore(folder / "export.zip").faces_created == 2
    with zipfile.ZipFile(folder / "badges.zip", "w") as archive:
        archive.writestr("Cy Young.png", orl_photo((7, 1)))
    assert copy.faces.layout(["Cy Young.png"], names_from_files=True).readings[0].people == ["Cy Young"]
    assert copy.archives.enroll(folder / "badges.zip", names_from_files=True).files[0].subject == "Cy Young"
    client.collections.delete(copy.collection)


def tour_sorting(client):
    photo = orl_photo((5, 6), (22, 1), (13, 1), (7, 1))
    first, second, third, _ = client.unsorted.add([photo], reference=["party"], metadata=[1]).faces
    assert client.unsorted.get(first.id) == next(iter(client.unsorted.where(reference="party")))
    assert client.unsorted.image(first.id) != client.unsorted.thumbnail(first.id)
    assert sum(len(group.face_ids) for group in client.unsorted.groups()) == 4
    assert client.search(photo, box=first.box, limit=1)[0].id == first.id
    cy = client.unsorted.assign([first.id], "Cy")
    assert client.faces.update(first.id, reference="moved").metadata == [1]
    client.unsorted.delete(second.id)
    assert client.unsorted.dismiss([third.id]) == 1
    client.unsorted.clear()
    client.unsorted.clear_dismissed()
    assert client.subjects.delete_with_unsorted(cy.subject_id) == 0


def tour_access(client):
    key = client.keys.create("identify", collection=client.collection, label="door")
    with Client(str(client.connection.url), key.key) as door:
        assert door.me().role == "identify"
    assert key.id in [each.id for each in client.keys]
    client.keys.revoke(key.id)
    assert key.id in [entry.target_id for entry in client.audit]


def test_every_route_has_a_method(sqlite_server, tmp_path):
    sent = set()
    with Client(sqlite_server.url, ADMIN_KEY, "tour") as client:
        client.connection.http.event_hooks["request"] = [lambda r: sent.add(f"{r.method} {r.url.path}")]
        client.collections.create("tour", engine="volterra")
        assert client.collections.update("tour", auto_train=False) == client.collections.get("tour")
        assert "tour" in [each.name for each in client.collections]
        tour_people(client)
        tour_questions(client)
        tour_visits(client)
        tour_training(client)
        tour_archives(client, tmp_path)
        tour_sorting(client)
        tour_access(client)

    paths = sqlite_server.http.get("/openapi.json").json()["paths"]
    routes = {
        f"{method.upper()} {path}" for path in paths if path.startswith("/v1") for method in paths[path]
    }

    def route_of(request):
        fitting = [route for route in routes if re.fullmatch(re.sub(r"{\w+}", "[^/]+", route), request)]
        return min(fitting, key=lambda route: route.count("{"))

    assert routes - set(map(route_of, sent)) == set()
