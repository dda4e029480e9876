"""One collection through the HTTP API, as the tests and the benchmarks use it."""

from uuid import uuid4

from scripts.harness.data import orl
from scripts.harness.servers import wait_for


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def refused(response, status, code):
    """The problem, which must have this status and code."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    assert (response.status_code, response.json()["code"]) == (status, code), response.text
    return response.json()


class Collection:
    def __init__(self, http, name):
        self.http = http
        self.name = name
        self.path = f"/v1/collections/{name}"

    @classmethod
    def create(cls, http, **settings):
        """A `volterra` collection of crops that trains only when asked, unless `settings` says otherwise."""
        usual = {"engine": "volterra", "auto_train": False, "framing": "crops"}
        body = {"name": uuid4().hex[:12]} | usual | settings
        return cls(http, ok(http.post("/v1/collections", json=body), 201)["name"])

    def get(self, path="", **params):
        return self.http.get(self.path + path, params=params)

    def post(self, path, **options):
        return self.http.post(self.path + path, **options)

    def patch(self, path="", **body):
        return self.http.patch(self.path + path, json=body)

    def delete(self, path=""):
        return self.http.delete(self.path + path)

    def state(self):
        return ok(self.get())

    def items(self, path, **params):
        """A whole list, page by page."""
        page = ok(self.get(path, **params))
        items = page["items"]
        while page["next_cursor"]:
            page = ok(self.get(path, **params, cursor=page["next_cursor"]))
            items += page["items"]
        return items

    def subject(self, name):
        (subject,) = self.items("/subjects", name=name)
        return subject

    def try_enroll(self, subject, *images, **fields):
        files = [("file", (f"{number}.img", image)) for number, image in enumerate(images)]
        return self.post("/faces", data={"subject": subject} | fields, files=files)

    def enroll(self, subject, *images, **fields):
        return ok(self.try_enroll(subject, *images, **fields), 201)["faces"]

    def enroll_orl(self, people, shots=range(1, 5)):
        """ORL's person 7 becomes the subject `s7`."""
        for person in people:
            self.enroll(f"s{person}", *(orl(person, shot) for shot in shots))
        return self

    def start_training(self):
        return ok(self.post("/trainings"), 202)

    def finished(self, job, seconds=300):
        def outcome():
            latest = ok(self.get(f"/trainings/{job['id']}"))
            return latest["status"] not in ("queued", "running") and latest

        return wait_for(outcome, seconds)

    def train(self, seconds=300):
        job = self.finished(self.start_training(), seconds)
        assert job["status"] == "succeeded", job
        return job

    def identify(self, image, **params):
        return ok(self.post("/identify", content=image, params=params))

    def watch(self, frames, **params):
        return self.post("/visits", files=[("file", ("frame", each)) for each in frames], params=params)

    def face(self, image, **params):
        """The answer for the largest face."""
        return self.identify(image, **params)["faces"][0]

    def first(self, image):
        return self.face(image)["candidates"][0]["subject"]
