"""Make docs/images/console.png from a real service and ORL's faces: `python -m scripts.screenshot_console`.

It needs the test tools and Chromium. The console prefers the font Inter, if that is installed.
"""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scripts.harness.api_client import Collection
from scripts.harness.browser import launched, settle
from scripts.harness.data import encode, orl_pixels
from scripts.harness.networks import network_files
from scripts.harness.servers import ADMIN_KEY, Server

TARGET = Path(__file__).parents[1] / "docs" / "images" / "console.png"
ENROLLED = range(1, 14)
# Shots that are not enrolled, as (person, shot). Person 32 is a stranger.
GROUP = [[(5, 7), (8, 6), (2, 7)], [(10, 6), (32, 1), (6, 8)]]
CHOSEN = "Subject 8"


def portrait(person: int, shot: int) -> NDArray[np.uint8]:
    enlarged = Image.fromarray(orl_pixels(person, shot)).resize((230, 280), Image.Resampling.LANCZOS)
    return np.pad(np.asarray(enlarged), ((40,), (26,)), constant_values=32)


def photograph(url: str, group: bytes) -> bytes:
    with launched("chromium") as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 700}, device_scale_factor=1.25)
        page.set_default_timeout(120_000)
        page.goto(f"{url}/#key={ADMIN_KEY}")
        page.get_by_role("link", name="Identify").click()
        page.get_by_role("heading", name="Drop, paste").wait_for()
        page.locator("input[type=file]").set_input_files(
            {"name": "group", "mimeType": "image/png", "buffer": group}
        )
        page.get_by_role("button", name=CHOSEN, exact=True).click()
        settle(page)
        return page.screenshot(animations="disabled")


def main() -> None:
    with TemporaryDirectory() as folder, Server(folder, "--no-trainer", models_dir=network_files()) as server:
        collection = Collection(server.http, "default")
        for person in ENROLLED:
            collection.enroll(f"Subject {person}", encode(portrait(person, 1)))
        group = np.block([[portrait(*face) for face in row] for row in GROUP])
        picture = Image.open(io.BytesIO(photograph(server.url, encode(group)))).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(TARGET, optimize=True)
    print(f"Wrote {TARGET} ({TARGET.stat().st_size // 1000} kB).")


if __name__ == "__main__":
    main()
