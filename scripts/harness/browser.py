"""Stock Chromium and Firefox with a made-up camera, for the console's tests and its screenshot."""

import base64
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

BROWSERS = {
    "chromium": shutil.which("chromium") or shutil.which("chromium-browser"),
    "firefox": shutil.which("firefox-esr") or shutil.which("firefox"),
}

# Firefox's own fake camera shows only colours, so the page's camera is a canvas.
_FILM = """async (images) => {
    const bytes = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
    window.film = await Promise.all(images.map((image) => createImageBitmap(new Blob([bytes(image)]))));
    window.streams ??= [];
    MediaDevices.prototype.getUserMedia = async () => {
        const canvas = Object.assign(document.createElement("canvas"), { width: 640, height: 480 });
        const context = canvas.getContext("2d");
        const stream = canvas.captureStream();
        let shown = 0;
        const timer = setInterval(() => {
            if (!stream.active) clearInterval(timer);
            const frame = film[shown++ % film.length];
            const scale = Math.min(640 / frame.width, 480 / frame.height);
            const [width, height] = [scale * frame.width, scale * frame.height];
            context.fillStyle = `rgb(50 50 ${40 + (shown % 23)})`;
            context.fillRect(0, 0, 640, 480);
            context.drawImage(frame, (640 - width) / 2, (480 - height) / 2, width, height);
            context.fillRect(shown % 80 * 8, 0, 8, 8);
        }, 200);
        streams.push(stream);
        return stream;
    };
}"""


def film(page, images):
    """Show the camera these image files in a loop, five a second, also if it is already on."""
    page.evaluate(_FILM, [base64.b64encode(image).decode() for image in images])


@contextmanager
def launched(name):
    """The real camera is refused in both."""
    options = {
        # Without a graphics card, an emulated one costs far more than plain drawing.
        "chromium": {
            "args": ["--disable-gpu", "--disable-software-rasterizer", "--use-fake-device-for-media-stream"]
        },
        # This channel speaks WebDriver BiDi, and so needs no patched build.
        "firefox": {
            "channel": "moz-firefox",
            "firefox_user_prefs": {
                "media.navigator.streams.fake": True,
                "media.navigator.permission.disabled": False,
                "media.navigator.permission.fake": True,
                "permissions.default.camera": 2,
                "ui.prefersReducedMotion": 1,
            },
        },
    }
    with sync_playwright() as playwright:
        browser = getattr(playwright, name).launch(executable_path=BROWSERS[name], **options[name])
        try:
            yield browser
        finally:
            browser.close()


def settle(page):
    """Wait until nothing on the screen is loading."""
    page.locator("main h1").wait_for()
    page.wait_for_function(
        """() => [...document.querySelectorAll("[aria-busy], .loading")]
            .map((element) => element.getBoundingClientRect())
            .every((place) => place.top > innerHeight || !place.height)"""
    )
