"""How many right answers pass double-take's default rules: `python -m benchmarks.double_take`."""

from tempfile import TemporaryDirectory

import httpx

from scripts.harness.api_client import Collection, ok
from scripts.harness.data import SHARED_DATA, encode
from scripts.harness.networks import network_files
from scripts.harness.servers import ADMIN_KEY, Server
from scripts.harness.tables import markdown_table
from volterrafaces.video.sources import Source

LEAST_SIMILARITY, LEAST_AREA = 0.6, 10_000
# Each person is enrolled from the first frame of the first clip.
CLIPS = {"man": ("asl-yes.mkv", "asl-again.mkv"), "woman": ("asl-book.mkv",)}


def _frames(clips):
    frames = [frame.image for clip in clips for frame in Source(SHARED_DATA / "video" / clip)]
    return [encode(frame, "JPEG", quality=90) for frame in frames[:: max(len(frames) // 15, 1)]]


def _counts(server, frames):
    """Of the probes: all, those that are named rightly, and those whose box is also large enough."""
    http = httpx.Client(base_url=f"{server.url}/api/v1/recognition", headers={"x-api-key": ADMIN_KEY})
    for name, (first, *_) in frames.items():
        ok(http.post("/faces", params={"subject": name}, files={"file": first}, timeout=120), 201)
    probes = [(name, probe) for name, (_, *rest) in frames.items() for probe in rest]
    areas = []
    for name, probe in probes:
        reply = http.post("/recognize?det_prob_threshold=0.8", files={"file": probe}, timeout=120)
        for face in reply.json().get("result", []):
            best, box = face["subjects"][0], face["box"]
            if best["subject"] == name and best["similarity"] >= LEAST_SIMILARITY:
                areas.append((box["x_max"] - box["x_min"]) * (box["y_max"] - box["y_min"]))
    return len(probes), len(areas), sum(area >= LEAST_AREA for area in areas), min(areas)


def main():
    frames, rows = {name: _frames(clips) for name, clips in CLIPS.items()}, []
    for models in (network_files(), None):
        with TemporaryDirectory() as folder, Server(folder, "--no-trainer", models_dir=models) as server:
            rows.append((Collection(server.http, "default").state()["engine"], *_counts(server, frames)))
    print(markdown_table(("Engine", "Frames", "Named rightly", "And large enough", "Least area"), rows))


if __name__ == "__main__":
    main()
