"""A collection's training jobs, and the models that they made."""

from collections.abc import Iterator

import httpx

from volterrafaces.client.listing import Listing
from volterrafaces.errors import ProductError
from volterrafaces.schemas.trainings import FindingView, ModelView, TrainingView

_NEWS_SECONDS = 0.5


class Trainings(Listing[TrainingView]):
    def start(self) -> TrainingView:
        """Queue a job that covers every change so far."""
        return self._item("POST", self._path)

    def get(self, id: str, *, wait: float = 0) -> TrainingView:
        """With `wait`, it returns when the job ends, or after that many seconds."""
        timeout = httpx.Timeout(300 + wait, connect=10)
        return self._item("GET", self._at(id), params={"wait": wait}, timeout=timeout)

    def follow(self, id: str) -> Iterator[TrainingView]:
        """The job as it goes on. The last one has ended."""
        while (job := self.get(id, wait=_NEWS_SECONDS)).status in ("queued", "running"):
            yield job
        yield job

    def cancel(self, id: str) -> TrainingView:
        return self._item("POST", self._at(id, "/cancel"))


def raise_if_unsuccessful(job: TrainingView) -> None:
    if job.status in ("failed", "cancelled"):
        cause = f"failed: {job.error}" if job.status == "failed" else "was cancelled."
        raise ProductError(f"training_{job.status}", f"The training {cause}")


class Findings(Listing[FindingView]):
    def dismiss(self, id: str) -> None:
        self._connection.read("application/json", "POST", self._at(id, "/dismiss"))


class Models(Listing[ModelView]):
    def get(self, version: int) -> ModelView:
        return self._item("GET", self._at(version))

    def kernels(self, version: int) -> bytes:
        """A PNG of the kernels, laid out like the patches of a face."""
        return self._connection.read("image/png", "GET", self._at(version, "/kernels"))

    def activate(self, version: int) -> ModelView:
        """Answer with this version until a training is asked for, or an erasure needs one."""
        return self._item("POST", self._at(version, "/activate"))
