"""Training on a real Dask cluster of two processes."""

import gc
import os
import signal
import time

import numpy as np
import pytest
from distributed import Client, LocalCluster

from scripts.harness.api_client import Collection, ok
from scripts.harness.servers import wait_for
from scripts.harness.service import Service, running_training, status_of
from scripts.harness.synthetic import face, populate
from volterrafaces.errors import UnavailableError
from volterrafaces.training.parallel import parallel_map


def local_cluster(workers, folder):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=str(folder),
    )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with local_cluster(2, tmp_path_factory.mktemp("dask")) as running, Client(running) as client:
        yield client


@pytest.fixture(scope="module")
def on_dask(cluster, tmp_path_factory):
    with Service(tmp_path_factory.mktemp("service"), dask_scheduler=cluster.scheduler.address) as running:
        yield running


def gallery(service, engine="volterra"):
    collection = Collection.create(service.http, engine=engine)
    populate(collection, range(6), range(4))
    return collection


def outcome(collection):
    """What a training decides: its settings, its error, and the score of each probe for each subject."""
    report = collection.items("/models")[0]["report"]
    answers = {person: collection.face(face(person, 9), top_k=10)["candidates"] for person in range(8)}
    scores = {(person, each["subject"]): each["score"] for person in answers for each in answers[person]}
    return report["learned"], report["settings"], report["error"], scores


def assert_same_model(there, here):
    *figures, scores = outcome(here)
    # The last digits of a sum depend on how its arrays lie in memory.
    assert outcome(there) == (*figures, pytest.approx(scores, abs=1e-6))


def tasks_run(cluster):
    return sum(cluster.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize("engine", ["volterra", "volterra-paper"])
def test_the_cluster_gives_the_same_model_as_one_process(cluster, on_dask, sqlite_service, engine):
    before = tasks_run(cluster)
    there, here = gallery(on_dask, engine), gallery(sqlite_service, engine)
    there.train()
    here.train()
    assert_same_model(there, here)
    assert tasks_run(cluster) > before + 10


def test_a_training_survives_the_death_of_a_dask_worker(cluster, on_dask, sqlite_service):
    there, here = gallery(on_dask), gallery(sqlite_service)
    pids, before = cluster.run(os.getpid), tasks_run(cluster)
    job = running_training(there)
    wait_for(lambda: tasks_run(cluster) > before + 5)
    address = wait_for(
        lambda: next((address for address, keys in cluster.processing().items() if keys), None)
    )
    os.kill(pids[address], signal.SIGKILL)
    assert status_of(there, job) == "running"
    assert there.finished(job)["status"] == "succeeded"
    here.train()
    assert_same_model(there, here)


def test_no_face_stays_on_the_cluster_after_a_finished_or_a_cancelled_training(cluster, on_dask):
    collection = gallery(on_dask)
    collection.train()
    before = tasks_run(cluster)
    job = running_training(collection)
    wait_for(lambda: tasks_run(cluster) > before + 5)
    ok(collection.post(f"/trainings/{job['id']}/cancel"))
    wait_for(lambda: '"abandoned"' in on_dask.worker.log)

    def leftovers(dask_worker):
        gc.collect()
        samples = [
            each for each in gc.get_objects() if type(each).__name__ in ("TrainingSet", "Sample", "Task")
        ]
        ours = [each for each in samples if type(each).__module__.startswith("app.")]
        files = [name for _, _, names in os.walk(dask_worker.local_directory) for name in names]
        return len(dask_worker.data) + len(dask_worker.state.tasks) + len(ours) + len(files)

    wait_for(lambda: not any(cluster.run(leftovers).values()), 30)
    assert cluster.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)) == 0


def test_work_that_a_cluster_never_starts_can_be_stopped(tmp_path):
    def check():
        if time.monotonic() > deadline:
            raise KeyboardInterrupt

    with local_cluster(0, tmp_path) as empty, parallel_map(1, empty.scheduler_address, check) as map:
        deadline = time.monotonic() + 1
        with pytest.raises(KeyboardInterrupt):
            list(map(np.sum, [np.ones(3)]))


def test_a_scheduler_that_goes_away_fails_the_work_with_the_cause(tmp_path):
    def pieces():
        yield np.ones(3)
        empty.close()

    with (
        local_cluster(0, tmp_path) as empty,
        pytest.raises(UnavailableError, match="scheduler does not answer"),
        parallel_map(1, empty.scheduler_address) as map,
    ):
        list(map(np.sum, pieces()))
