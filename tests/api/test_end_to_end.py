import numpy as np

from scripts.harness.api_client import Collection
from scripts.harness.people import crops, split
from scripts.harness.servers import Server
from tests.needs import shared


def test_tiny_crops_are_recognised_with_no_framing_given_and_after_a_restart(tmp_path, database_url):
    shared("crops/YaleB_32x32.mat")
    people = crops("YaleB_32x32.mat")
    gallery, probes = split(people, list(people), 5, np.random.default_rng(0))
    with Server(tmp_path, database_url=database_url) as server:
        collection = Collection(server.http, "default")
        for name, images in gallery.items():
            collection.try_enroll(name, *images)
        collection.train()
        server.restart()
        firsts = [
            [c["subject"] for f in collection.identify(image)["faces"] for c in f["candidates"]][:1]
            for _, image in probes
        ]
    error = np.mean([first != [name] for first, (name, _) in zip(firsts, probes, strict=True)])
    print(f"Error, with refusals: {error:.2%} of {len(probes)} probes")
    assert error <= 0.02
