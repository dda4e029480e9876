"""People who are deleted or renamed while the command line enrolls them."""

from functools import partial

import pytest

from scripts.harness.api_client import Collection
from scripts.harness.data import orl
from scripts.harness.servers import ADMIN_KEY, wait_for
from volterrafaces import Client, ProductError
from volterrafaces.cli.enrolling import Picture, enroll_pictures


@pytest.fixture
def client(sqlite_server):
    with Client(sqlite_server.url, ADMIN_KEY, Collection.create(sqlite_server.http).name) as opened:
        yield opened


def pictures(name, person, shots):
    return [Picture(name, f"{name}/{shot}", partial(orl, person, shot)) for shot in shots]


def after(change, picture):
    """A picture that is read only once `change` has been made."""
    return Picture(picture.person, picture.label, lambda: (change(), picture.read())[1])


def face_counts(client):
    return {subject.name: subject.face_count for subject in client.subjects}


def ada(client):
    return wait_for(lambda: list(client.subjects.where(name="Ada")))[0].id


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_deleted_person_stays_deleted_until_a_new_upload(client, jobs):
    first, second = pictures("Ada", 1, [1, 2])
    upload = [first, after(lambda: client.subjects.delete(ada(client)), second), *pictures("Bob", 2, [1])]
    results = enroll_pictures(client, upload, people=["Ada", "Bob"], jobs=jobs)
    assert [result.code for result in results] == [None, "subject_not_found", None]
    assert face_counts(client) == {"Bob": 1}

    enroll_pictures(client, [first, second])
    assert face_counts(client) == {"Ada": 2, "Bob": 1}


def test_a_renamed_person_stays_one_with_many_requests_in_flight(client):
    *rest, last = pictures("Ada", 1, range(1, 11))
    rest.insert(2, after(lambda: client.subjects.update(ada(client), name="Ada L."), last))
    enroll_pictures(client, rest, people=["Ada"], jobs=4)
    assert face_counts(client) == {"Ada L.": 10}


def test_someone_who_was_there_at_the_start_is_bound_from_the_start(client):
    id = client.subjects.create("Ada").id
    (only,) = pictures("Ada", 1, [1])
    (result,) = enroll_pictures(client, [after(lambda: client.subjects.delete(id), only)])
    assert (result.status, face_counts(client)) == ("refused", {})


def test_an_upload_stops_when_another_collection_takes_the_name(sqlite_server, client):
    same_name = Collection(sqlite_server.http, client.collection)

    def recreate():
        same_name.delete()
        Collection.create(sqlite_server.http, name=same_name.name)

    upload = [*pictures("Ada", 1, [1]), after(recreate, *pictures("Bob", 2, [1]))]
    with pytest.raises(ProductError, match="was deleted meanwhile"):
        enroll_pictures(client, upload, jobs=1)
    assert same_name.items("/subjects") == []
