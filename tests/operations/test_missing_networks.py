"""A `hybrid` collection in processes that lack the networks' files, and when the files come."""

import pytest

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.data import orl
from scripts.harness.networks import network_files
from scripts.harness.servers import Server, wait_for
from scripts.harness.service import QUICK, sql
from volterrafaces.engines.registry import engine_class

PULL = "volterrafaces models pull"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")
    url = f"sqlite:///{folder}/faces.db"
    with Server(folder, database_url=url, models_dir=folder / "models", **QUICK) as running:
        running.models, running.database = folder / "models", url
        yield running


@pytest.fixture
def files(server):
    """A switch for the files, which starts on."""

    def present(wanted):
        server.models.unlink(missing_ok=True)
        if wanted:
            server.models.symlink_to(network_files())

    present(True)
    return present


def create(server, engine=None, **settings):
    return Collection.create(server.http, engine=engine, **settings)


def settings(collection):
    state = collection.state()
    return state["engine"], state["false_match_rate"]


def test_the_default_follows_the_files_until_the_first_face(server, files):
    hybrid, volterra = (("hybrid", engine_class("hybrid").default_rate), ("volterra", 0.01))
    default = Collection(server.http, "default")
    files(False)
    early, late = create(server).enroll_orl([1], [1]), create(server)
    chosen = create(server, engine="volterra")
    strict = create(server, false_match_rate=0.002)
    assert settings(default) == settings(late) == volterra
    assert PULL in default.state()["advice"]
    assert PULL in refused(late.patch(engine="hybrid"), 409, "network_files_missing")["detail"]

    files(True)
    assert settings(default) == settings(late) == hybrid
    assert settings(early) == settings(chosen) == volterra
    assert settings(strict) == ("hybrid", 0.002)
    assert default.state()["advice"] is None
    late.enroll_orl([1], [1])

    files(False)
    assert settings(late) == hybrid


def test_the_patches_answer_and_say_so_and_new_faces_are_embedded_later(server, files):
    collection = create(server).enroll_orl([2, 3])
    twin = create(server, engine="volterra", false_match_rate=settings(collection)[1])
    whole = create(server).enroll_orl([2, 3, 4])
    twin.enroll_orl([2, 3, 4])
    assert collection.identify(orl(2, 5))["warning"] is None

    files(False)
    collection.enroll_orl([4])
    answer = collection.identify(orl(4, 2))
    assert PULL in answer["warning"] == collection.state()["last_error"]
    assert answer["faces"][0]["subject"] == "s4"
    assert answer["faces"][0]["threshold"] == twin.face(orl(4, 2))["threshold"]
    assert collection.face(orl(30, 1))["decision"] == "unknown"
    assert ok(collection.post(f"/subjects/{collection.subject('s2')['id']}/verify", content=orl(2, 1)))[
        "warning"
    ]

    files(True)
    expected = pytest.approx(whole.face(orl(4, 6))["score"])
    wait_for(lambda: collection.face(orl(4, 6))["score"] == expected)
    assert (collection.state()["model_version"], collection.state()["last_error"]) == (0, None)


def test_unsorted_faces_are_not_regrouped_or_half_erased_by_the_patches(server, files):
    collection = create(server).enroll_orl([5], [1])
    ok(collection.post("/unsorted", files=[("file", orl(5, shot)) for shot in (2, 3)]), 201)
    erase = f"/subjects/{collection.subject('s5')['id']}?unsorted=true"

    files(False)
    for reply in (collection.get("/groups"), collection.delete(erase)):
        assert PULL in refused(reply, 409, "network_files_missing")["detail"]

    files(True)
    assert ok(collection.delete(erase)) == {"unsorted_erased": 2}


def test_unsorted_faces_keep_a_default_collection_on_the_networks(server, files):
    files(False)
    collection = create(server)
    files(True)
    ok(collection.post("/unsorted", files={"file": orl(5, 1)}), 201)
    files(False)
    refused(collection.get("/groups"), 409, "network_files_missing")


def test_only_an_erasure_weakens_the_model_and_the_files_restore_it(server, files):
    collection = create(server).enroll_orl(range(1, 5), [1, 2])
    version = collection.train()["model_version"]

    files(False)
    assert PULL in collection.finished(collection.start_training())["error"]
    assert collection.state()["model_version"] == version

    ok(collection.delete(f"/subjects/{collection.subject('s1')['id']}"), 204)
    sql(server.database, "UPDATE trainings SET due_at = '2020-01-01' WHERE status = 'queued'")
    wait_for(lambda: not collection.state()["erasure_pending"], 120)
    assert collection.state()["active_engine"] == "volterra"
    assert PULL in collection.identify(orl(2, 1))["warning"]

    files(True)
    wait_for(lambda: collection.state()["active_engine"] == "hybrid", 120)
    assert collection.face(orl(2, 6))["subject"] == "s2"


def test_a_model_of_the_old_network_is_rebuilt_even_without_the_files(server, files):
    collection = create(server).enroll_orl([5, 6], [1, 2])
    files(False)
    mine = "collection_pk = (SELECT pk FROM collections WHERE name = :name)"
    sql(server.database, f"UPDATE models SET pipeline = 103 WHERE {mine}", name=collection.name)
    wait_for(lambda: collection.state()["active_engine"] == "volterra", 120)
    assert collection.first(orl(5, 3)) == "s5"
    assert collection.state()["engine"] == "hybrid"
