import pytest

from scripts.harness.api_client import Collection, ok
from scripts.harness.data import orl, orl_photo
from scripts.harness.networks import network_files
from scripts.harness.servers import Server, wait_for
from scripts.harness.service import QUICK


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("hybrid"), models_dir=network_files(), **QUICK) as running:
        yield running


def active(collection):
    (model,) = (model for model in collection.items("/models") if model["active"])
    return model


def test_one_photo_is_enough_before_any_training(service):
    collection = Collection.create(service.http, engine="hybrid", framing="photos")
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


def test_an_export_has_the_engine_and_rate_that_no_enrollment_has_fixed_yet(service):
    export = Collection(service.http, "default").get("/export").content
    copy = ok(Collection(service.http, "copy").post("/import", content=export))["collection"]
    assert (copy["engine"], copy["false_match_rate"]) == ("hybrid", 0.001)
