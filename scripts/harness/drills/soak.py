"""Mixed requests from many clients, with trainings running, while the service's memory is watched."""

import random
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import cv2
import numpy as np
import psutil

from scripts.harness.api_client import Collection
from scripts.harness.data import encode, orl_photo, orl_pixels
from scripts.harness.servers import ADMIN_KEY
from scripts.harness.synthetic import face, populate

_PEOPLE = 30
_VISITORS = 5


def _photos():
    """From a small photo to 12 megapixels. The large ones come less often."""
    panel = np.pad(orl_pixels(1, 9), 40, constant_values=50)
    sizes = {(344, 384): 30, (860, 960): 8, (1720, 1920): 3, (3300, 3680): 1}
    return [
        each for size, weight in sizes.items() for each in [encode(cv2.resize(panel, size), "JPEG")] * weight
    ]


class Soak:
    def __init__(self, service):
        self.statuses = Counter()
        self.failures = []
        # Resident bytes of the API and of the worker, after each hundredth of the requests.
        self.memory = []
        self._service = service
        self._numbers = count()
        self._photos = _photos()
        self._probes = [face(person, 99) for person in range(2 * _PEOPLE)]
        self.crops = Collection.create(service.http, auto_train=True)
        self.photos = Collection.create(service.http, auto_train=True, framing="photos")
        self._faces = populate(self.crops, range(_PEOPLE))
        for person in range(1, 6):
            self.photos.enroll(f"s{person}", *(orl_photo((person, shot)) for shot in (1, 2)), pick="largest")

    def run(self, requests, clients):
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(lambda seed: self._client(seed, requests), range(clients)))
        return self

    def resident(self, start, end):
        """The median bytes of the API and the worker between two shares of the run."""
        samples = self.memory[int(start * len(self.memory)) : int(end * len(self.memory))]
        return [statistics.median(each) for each in zip(*samples, strict=True)]

    def _client(self, seed, requests):
        rng, visitors = random.Random(seed), []
        with self._service.api.client(ADMIN_KEY) as http:
            crops, photos = Collection(http, self.crops.name), Collection(http, self.photos.name)
            while (number := next(self._numbers)) < requests:
                response = self._request(rng, crops, photos, visitors, number)
                code = response.json()["code"] if response.is_error else ""
                self.statuses[response.status_code, code] += 1
                if code == "overloaded":
                    time.sleep(0.05)
                elif response.is_error and response.status_code != 415:
                    self.failures.append(response.text)
                if number % max(requests // 100, 1) == 0:
                    processes = (self._service.api.process, self._service.worker.process)
                    self.memory.append([psutil.Process(each.pid).memory_info().rss for each in processes])

    def _request(self, rng, crops, photos, visitors, number):
        probe, known = rng.choice(self._probes), rng.choice(self._faces)

        def join_or_leave():
            if len(visitors) >= rng.randint(1, _VISITORS):
                return crops.delete(f"/subjects/{visitors.pop(0)}")
            response = crops.try_enroll(f"visitor {number}", face(1000 + number, 0))
            visitors.extend(each["subject_id"] for each in response.json().get("faces", []))
            return response

        mix = {
            lambda: crops.post("/identify", content=probe): 50,
            lambda: crops.post("/identify", files={"file": probe}, params={"explain": True}): 5,
            lambda: crops.post(f"/subjects/{known['subject_id']}/verify", content=probe): 10,
            lambda: crops.post("/compare", files={"source": probe, "target": self._probes[0]}): 3,
            lambda: photos.post("/identify", content=rng.choice(self._photos)): 4,
            lambda: crops.post("/identify", content=rng.randbytes(rng.choice((100, 10_000, 1_000_000)))): 2,
            lambda: crops.get("/subjects", limit=20): 5,
            lambda: crops.get(f"/faces/{known['id']}/thumbnail"): 5,
            lambda: crops.get(): 4,
            lambda: crops.patch(f"/subjects/{known['subject_id']}", metadata={"seen": number}): 3,
            lambda: crops.http.get("/metrics"): 0.5,
            lambda: photos.post("/trainings"): 0.2,
            join_or_leave: 8,
        }
        return rng.choices(list(mix), list(mix.values()))[0]()
