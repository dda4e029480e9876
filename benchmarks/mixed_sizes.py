"""How long a small identify takes behind huge ones: `python -m benchmarks.mixed_sizes`."""

import io
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import typer
from PIL import Image

from scripts.harness.api_client import Collection
from scripts.harness.data import orl_photo
from scripts.harness.servers import COMMAND, Server


def _huge_png():
    picture = Image.new("RGB", (10_000, 10_000), "grey")
    picture.paste(Image.open(io.BytesIO(orl_photo((1, 2)))).resize((4000, 3000)))
    picture.save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def main(huge: int = 16, command: str = COMMAND):
    """`command` is another installation's `volterrafaces`, to compare with."""
    small, large = orl_photo((1, 3)), _huge_png()
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder, "--no-trainer")
        server.command = command
        with server, ThreadPoolExecutor(huge) as pool:
            collection = Collection.create(server.http, framing="photos")
            collection.enroll("ada", orl_photo((1, 1)))

            def seconds():
                start = time.perf_counter()
                collection.identify(small)
                return time.perf_counter() - start

            alone = statistics.median(seconds() for _ in range(30))
            jobs, behind = [pool.submit(collection.identify, large) for _ in range(huge)], []
            time.sleep(1)
            while not all(job.done() for job in jobs):
                behind.append(seconds())
                time.sleep(0.2)
            assert all(job.result()["faces"] for job in jobs)
            print(f"Alone: {alone * 1000:.0f} ms. Peak memory: {server.peak_bytes >> 20} MiB.")
            median, worst = statistics.median(behind) / alone, max(behind) / alone
            print(f"Behind {huge} PNGs of 100 megapixels: {median:.1f} times that, at worst {worst:.0f}.")


if __name__ == "__main__":
    typer.run(main)
