"""The two ways the tests speak CompreFace: through its own SDK, and by plain HTTP."""

import httpx
from compreface import CompreFace

from scripts.harness.api_client import Collection, ok

R = "/api/v1/recognition"


def client_with(server, key):
    headers = {"x-api-key": key} if key else {}
    return httpx.Client(base_url=server.url, headers=headers, timeout=120, trust_env=False)


def new_key(server, role, collection=None):
    return ok(server.http.post("/v1/keys", json={"role": role, "collection": collection}), 201)["key"]


def failed(response, status, code):
    """The message of an error, which must have CompreFace's shape, and this status and code."""
    body = response.json()
    assert response.headers["content-type"] == "application/json"
    assert body.keys() == {"message", "code"}, body
    assert (response.status_code, body["code"]) == (status, code), body
    return body["message"]


class Service:
    """A new collection behind a key of its own, which is what CompreFace calls a service."""

    def __init__(self, server, **settings):
        self.server = server
        self.collection = Collection.create(server.http, **{"framing": "photos"} | settings)
        self.key = new_key(server, "write", self.collection.name)
        self.http = client_with(server, self.key)
        sdk = CompreFace("http://127.0.0.1", str(server.port))
        self.recognition = sdk.init_face_recognition(self.key)
        self.detection = sdk.init_face_detection(self.key)
        self.verification = sdk.init_face_verification(self.key)
        self.faces = self.recognition.get_face_collection()
        self.subjects = self.recognition.get_subjects()

    def upload(self, path, image, **params):
        return self.http.post(path, params=params or None, files={"file": ("image.jpg", image)})

    def add(self, subject, image):
        return ok(self.upload(f"{R}/faces", image, subject=subject), 201)["image_id"]

    def recognize(self, image, **params):
        return ok(self.upload(f"{R}/recognize", image, **params))["result"]

    def best(self, image, **params):
        return self.recognize(image, **params)[0]["subjects"][0]

    def names(self):
        return ok(self.http.get(f"{R}/subjects"))["subjects"]
