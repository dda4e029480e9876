"""The httpx example of the manual of 0.1.0, which must keep working."""

import time
from pathlib import Path

import httpx

key = Path("~/.volterrafaces/admin.key").expanduser().read_text().strip()
api = httpx.Client(
    base_url="http://127.0.0.1:8000/v1/",
    headers={"Authorization": f"Bearer {key}"},
    timeout=60,
    event_hooks={"response": [httpx.Response.raise_for_status]},
)
api.post("collections", json={"name": "club", "false_match_rate": 0.005})

for person in Path("people").iterdir():
    files = [("file", (photo.name, photo.read_bytes())) for photo in person.iterdir()]
    api.post("collections/club/faces", data={"subject": person.name}, files=files)

# Optional: a collection also trains by itself.
job = api.post("collections/club/trainings").json()
while job["status"] in ("queued", "running"):
    time.sleep(0.5)
    job = api.get(f"collections/club/trainings/{job['id']}").json()
print("Training:", job["status"])

photo = Path("who.jpg").read_bytes()
for face in api.post("collections/club/identify", content=photo).json()["faces"]:
    print("Identified:", face["decision"], face["subject"])

(ada,) = api.get("collections/club/subjects", params={"name": "Ada"}).json()["items"]
verdict = api.post(f"collections/club/subjects/{ada['id']}/verify", content=photo).json()
print("Verified:", verdict["match"])

door = api.post("keys", json={"role": "identify", "collection": "club"}).json()  # door["key"] is shown once
api.delete(f"keys/{door['id']}")
api.delete(f"collections/club/subjects/{ada['id']}")
