"""Going back to an older model, beside trainings and enrollments."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from scripts.harness.api_client import Collection, ok
from scripts.harness.servers import wait_for
from scripts.harness.synthetic import face, populate
from volterrafaces.server.config import Settings
from volterrafaces.server.db.lookup import collection_named, find_collection
from volterrafaces.server.runtime import build_context
from volterrafaces.server.services.training import activation, models


@pytest.fixture
def trained(service):
    collection = Collection.create(service.http, framing="crops")
    populate(collection, range(8))
    collection.train()
    return collection


def answering(collection):
    state = collection.state()
    return state["model_version"], state["pinned"]


def test_a_rollback_wins_over_the_trainings_asked_for_before_it(service, trained):
    with service.frozen_training(trained) as running:
        queued = trained.start_training()
        ok(trained.post("/models/0/activate"))
    wait_for(lambda: f'"id": "{running["id"]}", "outcome": "abandoned"' in service.worker.log)
    assert [trained.finished(job)["status"] for job in (running, queued)] == ["cancelled"] * 2
    assert answering(trained) == (0, True)


def test_a_cancel_keeps_the_pin_and_a_later_training_ends_it(service, trained):
    with service.frozen_training(trained):
        ok(trained.post("/models/0/activate"))
        ok(trained.post(f"/trainings/{trained.start_training()['id']}/cancel"))
    assert answering(trained) == (0, True)
    job = ok(trained.get(f"/trainings/{trained.start_training()['id']}", wait=300))
    assert answering(trained) == (job["model_version"], False)


def test_an_erasure_that_shares_a_requested_training_wins_over_a_rollback(service, trained):
    with service.frozen_training(trained):
        shared = trained.start_training()
        ok(trained.delete(f"/subjects/{trained.subject('p1')['id']}"), 204)
        ok(trained.post("/models/0/activate"))
    version = trained.finished(shared)["model_version"]
    assert answering(trained) == (version, False)
    assert [model["version"] for model in trained.items("/models")] == [version]


def test_the_collection_says_which_engine_answers(trained):
    def engines():
        state = trained.state()
        return state["engine"], state["active_engine"]

    def switch():
        ok(trained.patch(engine="volterra-paper"))
        trained.finished(trained.items("/trainings")[0])

    first = trained.state()["engine"]
    switch()
    ok(trained.post("/models/1/activate"))
    assert engines() == ("volterra-paper", first)
    switch()
    assert engines() == ("volterra-paper", "volterra-paper")


def test_an_activation_ends_although_a_face_arrives_in_every_round(service, trained, monkeypatch):
    ctx = build_context(Settings(database_url=service.url, train_lease_seconds=3600))
    ref, batches, enrollments = collection_named(ctx.db, trained.name), activation.prepared_batches, []

    def overtaken(*arguments):
        """The enrollment needs the write lock, which this round therefore cannot be holding."""
        enrollments.append(pool.submit(populate, trained, [20 + len(enrollments)], [0]))
        with ctx.db.read() as session:
            collection = find_collection(session, ref)
        if not collection.enrollment_paused_until:
            enrollments[-1].result()
        return batches(*arguments)

    monkeypatch.setattr(activation, "prepared_batches", overtaken)
    with closing(ctx.db), ThreadPoolExecutor(1) as pool:
        assert models.activate_model(ctx, ref, 0).active
    assert len(enrollments) > 1
    for number, enrollment in enumerate(enrollments):
        assert trained.first(face(20 + number, 0)) == enrollment.result()[0]["subject"]
