import numpy as np

from scripts.harness.api_client import Collection
from scripts.harness.people import crops, split
from scripts.harness.servers import Server
from tests.needs import shared


def test_extended_yale_b_is_recognised_after_a_training_and_a_restart(tmp_path, database_url):
    shared("crops/YaleB_32x32.mat")
    people = crops("YaleB_32x32.mat")
    gallery, probes = split(people, list(people), 5, np.random.default_rng(0))
    with Server(tmp_path, database_url=database_url) as server:
        collection = Collection(server.http, "default")
        for name, images in gallery.items():
            collection.enroll(name, *images)
        collection.train()
        server.restart()
        error = np.mean([collection.first(image) != name for name, image in probes])
    print(f"Error: {error:.2%} of {len(probes)} probes")
    assert error <= 0.03
