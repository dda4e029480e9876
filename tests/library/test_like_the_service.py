"""The library and the service give the same answers on the same faces."""

import pytest

import volterrafaces as vf
from scripts.harness.api_client import Collection, ok
from scripts.harness.data import orl, orl_photo
from scripts.harness.networks import network_files
from scripts.harness.servers import Server


@pytest.fixture(scope="module", params=["volterra", "hybrid"])
def setup(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    models = network_files() if request.param == "hybrid" else folder
    with Server(folder, models_dir=models) as server:
        yield server, models, request.param


def summary(face):
    return face["box"], face["decision"], face["subject"], [each["subject"] for each in face["candidates"]]


@pytest.mark.parametrize("framing", ["photos", "crops"])
def test_the_same_faces_give_the_same_answers_before_and_after_a_training(setup, framing):
    server, models, engine = setup
    image = orl if framing == "crops" else lambda *face: orl_photo(face)
    collection, recognizer = (
        Collection.create(server.http, engine=None, framing=framing),
        vf.Recognizer(framing=framing, models_dir=models),
    )
    for person in (1, 2, 3, 5, 7, 8):
        collection.enroll(f"s{person}", *(image(person, shot) for shot in (1, 2, 3)))
        for shot in (3, 2, 1):
            recognizer.enroll(f"s{person}", image(person, shot))
    assert collection.state()["engine"] == recognizer.store.model.engine.name == engine

    def compare_answers():
        for probe in (image(person, 5) for person in (1, 2, 5, 21, 22)):
            theirs, (ours,) = collection.face(probe), recognizer.identify(probe)
            candidates = [each.subject for each in ours.candidates]
            assert summary(theirs) == (vars(ours.box), ours.decision, ours.subject, candidates)
            assert (theirs["score"], theirs["threshold"]) == pytest.approx(
                (ours.score, ours.threshold), abs=2e-3
            )
            verified = ok(
                collection.post(f"/subjects/{collection.subject('s2')['id']}/verify", content=probe)
            )
            assert verified["score"] == pytest.approx(recognizer.verify("s2", probe).score, abs=2e-3)
            compared = ok(collection.post("/compare", files={"source": image(2, 1), "target": probe}))
            assert compared["score"] == pytest.approx(recognizer.compare(image(2, 1), probe).score, abs=2e-3)

    compare_answers()
    collection.train()
    recognizer.train()
    compare_answers()
