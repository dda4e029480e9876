"""Real Chromium with a fake camera, for the console's tests and its screenshot."""

import shutil
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import sync_playwright

from scripts.harness.data import orl_pixels

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def film(path, person, shots):
    """A 640x480 video for the fake camera, a second for each ORL shot. An open camera keeps its old film."""
    frames = []
    for shot in shots:
        grey = np.pad(orl_pixels(person, shot).repeat(3, 0).repeat(3, 1), ((72,), (182,)), constant_values=50)
        frames += [b"FRAME\n" + grey.tobytes() + b"\x80" * (grey.size // 2)] * 4
    draft = path.with_suffix(".draft")
    draft.write_bytes(b"YUV4MPEG2 W640 H480 F4:1 Ip A1:1 C420jpeg\n" + b"".join(frames))
    draft.replace(path)


@contextmanager
def chromium(camera=None):
    """`camera` is the path of a `film`."""
    fake = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={camera}"]
    # Without a graphics card, an emulated one costs far more than plain drawing.
    flags = ["--disable-gpu", "--disable-software-rasterizer", *(fake if camera else [])]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        try:
            yield browser
        finally:
            browser.close()


def settle(page):
    """Wait until nothing on the screen is loading."""
    page.locator("main h1").wait_for()
    page.wait_for_function(
        """() => [...document.querySelectorAll("[aria-busy], .loading")]
            .every((element) => element.getBoundingClientRect().top > innerHeight)"""
    )
