import re

import pytest
from playwright.sync_api import expect

from scripts.harness.api_client import Collection
from scripts.harness.browser import CHROMIUM, chromium
from scripts.harness.servers import ADMIN_KEY
from tests.needs import require

PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS)


class Console:
    """A tab that notes each error, policy violation and request to another host."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.faults, self.expected = [], []
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("request", self._check_host)

    def _check_host(self, request):
        if not request.url.removeprefix("blob:").startswith((self.url, "data:")):
            self.faults.append(request.url)

    def allow(self, *statuses):
        """Chromium logs each refusal, also those that a test asks for."""
        self.expected += [f"Failed to load resource.*{status}" for status in statuses]

    def unexpected(self):
        return [fault for fault in self.faults if not any(re.match(each, fault) for each in self.expected)]

    def sign_in(self, key=ADMIN_KEY):
        self.page.goto(f"{self.url}/#key={key}")
        expect(self.page.locator("main h1")).to_be_visible()
        expect(self.page.get_by_role("navigation")).to_be_visible()

    def open(self, collection, *path):
        if self.page.url == "about:blank":
            self.sign_in()
        self.page.goto("/".join([self.url, "#", collection.name, *path]))
        expect(self.page.get_by_label("Collection", exact=True)).to_have_value(collection.name)
        expect(self.page.locator("main h1")).to_be_visible()
        return self.page

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.click()

    def confirm(self, verb):
        dialog = self.page.get_by_role("dialog")
        dialog.get_by_role("button", name=verb, exact=True).click()
        expect(dialog).to_have_count(0)

    def choose(self, label, files):
        with self.page.expect_file_chooser() as chooser:
            self.press(label)
        chooser.value.set_files(files)

    def identify(self, image):
        self.choose("Choose a photo", {"name": "probe", "mimeType": "image/png", "buffer": image})

    def shows(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def is_titled(self, title):
        expect(self.page.locator("main h1")).to_have_text(title)


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    return tmp_path_factory.mktemp("camera") / "film.y4m"


# Playwright runs an event loop in this thread, so it must not outlive the console's tests.
@pytest.fixture(scope="module")
def browser(camera):
    require(CHROMIUM, "chromium is not on PATH")
    with chromium(camera) as running:
        yield running


@pytest.fixture
def console(browser, sqlite_server):
    with browser.new_context(viewport={"width": 1280, "height": 800}, reduced_motion="reduce") as context:
        tab = Console(context.new_page(), sqlite_server.url)
        yield tab
    assert tab.unexpected() == []


@pytest.fixture
def collection(sqlite_server, console):
    """The console uses only the API, so one kind of database is enough."""
    created = Collection.create(sqlite_server.http)
    yield created
    # An open page would go on polling the deleted collection.
    console.page.close()
    created.delete()
