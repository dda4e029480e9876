import pytest

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.data import orl, orl_photo
from scripts.harness.servers import Server, wait_for
from scripts.harness.service import QUICK, network_files
from volterrafaces.engines.hybrid.files import SHA256


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("hybrid"), models_dir=network_files(), **QUICK) as running:
        yield running


def active(collection):
    (model,) = (model for model in collection.items("/models") if model["active"])
    return model


def test_one_photo_is_enough_before_any_training(service):
    collection = Collection.create(service.http, engine="hybrid")
    collection.enroll("s5", orl_photo((5, 1)))
    answers = collection.identify(orl_photo((5, 3), (22, 1)))["faces"]
    assert {answer["subject"] for answer in answers} == {"s5", None}


def test_a_collection_switches_with_one_patch_and_keeps_all_it_could_do(service):
    collection = Collection.create(service.http).enroll_orl(range(1, 9))
    ok(collection.patch(engine="hybrid"))
    wait_for(lambda: active(collection)["engine"] == "hybrid")
    assert 0 < active(collection)["report"]["settings"]["network_weight"] < 1

    face = collection.face(orl(3, 9), explain=True)
    assert face["subject"] == "s3"
    agreeing = sum(patch["subject"] == "s3" for patch in face["explanation"]["patches"])
    assert agreeing == face["candidates"][0]["votes"] > 0
    verify = f"/subjects/{collection.subject('s2')['id']}/verify"
    assert [ok(collection.post(verify, content=orl(person, 6)))["match"] for person in (2, 25)] == [
        True,
        False,
    ]

    assert collection.face(orl(30, 6))["decision"] == "unknown"
    collection.enroll_orl([30])
    assert collection.face(orl(30, 6))["subject"] == "s30"

    ok(collection.delete(f"/subjects/{collection.subject('s3')['id']}"), 204)
    assert collection.face(orl(3, 9))["subject"] is None
    wait_for(lambda: not collection.state()["erasure_pending"])


def test_without_the_files_every_use_names_the_fix_and_pulling_needs_no_restart(tmp_path):
    def names_the_fix(response):
        return "volterrafaces models pull" in refused(response, 409, "network_files_missing")["detail"]

    def install():
        for name in SHA256:
            (tmp_path / name).symlink_to(network_files() / name)

    with Server(tmp_path, models_dir=tmp_path, **QUICK) as server:
        collection = Collection.create(server.http)
        assert names_the_fix(server.http.post("/v1/collections", json={"name": "new", "engine": "hybrid"}))
        assert names_the_fix(collection.patch(engine="hybrid"))
        assert collection.state()["engine"] == "volterra"

        install()
        ok(collection.patch(engine="hybrid"))
        for name in SHA256:
            (tmp_path / name).unlink()
        assert names_the_fix(collection.try_enroll("s1", orl(1, 1)))
        assert names_the_fix(collection.post("/identify", content=orl(1, 1)))

        install()
        assert collection.enroll_orl([1]).first(orl(1, 6)) == "s1"
