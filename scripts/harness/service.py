"""An API and a worker as processes of their own, and a view of what they have stored."""

import signal
import time
from contextlib import ExitStack, closing, contextmanager, nullcontext
from tempfile import TemporaryDirectory
from typing import Literal

import psutil
from filelock import FileLock, Timeout
from sqlalchemy import text

from scripts.harness.api_client import ok
from scripts.harness.networks import network_files
from scripts.harness.servers import Process, Server, postgres_database
from volterrafaces.errors import UnavailableError
from volterrafaces.server.db.connect import open_database

DatabaseKind = Literal["sqlite", "postgres"]
QUICK = {"train_quiet_seconds": 0.3, "train_time_share": 1}


def sql(url, statement, **values):
    """One statement on a connection of its own, and its rows."""
    with closing(open_database(url)) as database, database.write() as session:
        result = session.connection().execute(text(statement), values)
        return result.all() if result.returns_rows else None


def status_of(collection, job):
    return ok(collection.get(f"/trainings/{job['id']}"))["status"]


def running_training(collection):
    """A training that a worker has just been seen at."""
    for _ in range(20):
        job, deadline = collection.start_training(), time.monotonic() + 120
        while (status := status_of(collection, job)) == "queued" and time.monotonic() < deadline:
            time.sleep(0.005)
        if status == "running":
            return job
    raise AssertionError("no training was seen running")


def worker_of(server):
    """The training worker that `serve` runs beside one API process, if it is up."""
    children = psutil.Process(server.process.pid).children()
    return next((child for child in children if child.nice() > child.parent().nice()), None)


def _holds_no_lock(url):
    try:
        if url.startswith("sqlite"):
            with FileLock(f"{url.removeprefix('sqlite:///')}.lock", timeout=0.1):
                return True
        sql(url, "SELECT 1 FROM collections, trainings FOR UPDATE NOWAIT")
    except (Timeout, UnavailableError):
        return False
    return True


@contextmanager
def frozen_training(collection, worker, url):
    """A training that stays in flight for the whole block, because its worker (a process) is paused."""
    try:
        for _ in range(50):
            job = running_training(collection)
            time.sleep(0.03)
            worker.send_signal(signal.SIGSTOP)
            time.sleep(0.05)
            if _holds_no_lock(url) and status_of(collection, job) == "running":
                break
            worker.send_signal(signal.SIGCONT)
            collection.finished(job)
        else:
            raise AssertionError("no training could be paused")
        yield job
    finally:
        worker.send_signal(signal.SIGCONT)


class Service:
    """`api` and `worker`, with the same settings."""

    def __init__(self, folder, **settings):
        self.api = Server(folder, "--no-trainer", **QUICK | settings)
        self.worker = Process(folder, "worker", **QUICK | settings)
        self.http = self.api.http
        self.url = self.api.database_url
        self.is_sqlite = self.url.startswith("sqlite")

    def __enter__(self):
        with ExitStack() as stack:
            stack.enter_context(self.worker)
            stack.enter_context(self.api)
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._running.close()

    def sql(self, statement, **values):
        return sql(self.url, statement, **values)

    def frozen_training(self, collection):
        return frozen_training(collection, self.worker.process, self.url)

    def faults(self):
        """The log lines of errors that nobody expected."""
        lines = (self.api.log + self.worker.log).splitlines()
        return [line for line in lines if '"level": "error"' in line or line.startswith("Traceback")]


@contextmanager
def temporary_service(kind, **settings):
    """A `Service` on an empty database, with the files that every engine needs."""
    with (
        TemporaryDirectory() as folder,
        postgres_database() if kind == "postgres" else nullcontext() as url,
        Service(folder, database_url=url, models_dir=network_files(), **settings) as service,
    ):
        yield service
