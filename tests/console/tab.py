import base64
import os
import re

from playwright.sync_api import expect

from scripts.harness.servers import ADMIN_KEY

PATIENCE_MS = int(os.environ.get("TEST_PATIENCE_MS", 120_000))
MARKUP = "<img src=x> & <b>Zoë</b>"
expect.set_options(timeout=PATIENCE_MS)

_GIVE = """([type, files]) => {
    const transfer = new DataTransfer();
    for (const [path, text] of files) {
        const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
        const file = new File([bytes], path.split("/").at(-1));
        transfer.items.add(Object.defineProperty(file, "webkitRelativePath", { value: path }));
    }
    // A file that a script made is on no disk.
    DataTransferItem.prototype.webkitGetAsEntry = () => null;
    const field = type === "paste" ? "clipboardData" : "dataTransfer";
    const event = Object.assign(new Event(type, { cancelable: true }), { [field]: transfer });
    return !dispatchEvent(event);
}"""


def faces_by_name(collection):
    return {subject["name"]: subject["face_count"] for subject in collection.items("/subjects")}


class Tab:
    """A tab that notes each error, policy violation and request to another host."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.faults, self.expected = [], []
        self.dialog = page.get_by_role("dialog")
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("request", self._check_host)

    def _check_host(self, request):
        if not request.url.removeprefix("blob:").startswith((self.url, "data:")):
            self.faults.append(request.url)

    def allow(self, *statuses):
        """Chromium logs each refusal, also those that a test asks for."""
        self.expected += [f"(Failed to load resource|WebSocket connection).*{status}" for status in statuses]

    def unexpected(self):
        return [fault for fault in self.faults if not any(re.match(each, fault) for each in self.expected)]

    def sign_in(self, key=ADMIN_KEY):
        self.page.goto(f"{self.url}/#key={key}")
        expect(self.page.locator("main :is(h1, h2)").first).to_be_visible()
        expect(self.page.get_by_role("navigation")).to_be_visible()

    def follow(self, *parts):
        """Go to an address of the console, and wait until the page before it has gone."""
        if self.page.url == "about:blank":
            self.sign_in()
        self.page.evaluate(
            """(hash) => {
                document.querySelector("main").replaceChildren();
                if (location.hash === hash) dispatchEvent(new HashChangeEvent("hashchange"));
                else location.hash = hash;
            }""",
            "/".join(["#", *parts]),
        )

    def open(self, collection, *path):
        self.follow(collection.name, *path)
        expect(self.page.locator("main h1")).to_be_visible()
        expect(self.page.get_by_label("Collection", exact=True)).to_have_value(collection.name)
        return self.page

    def go_back(self):
        self.page.evaluate("history.back()")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).first

    def press(self, name):
        self.button(name).click()

    def confirm(self, verb):
        self.dialog.get_by_role("button", name=verb, exact=True).click()
        expect(self.dialog).to_have_count(0)

    def name(self, name):
        """Answer the question who someone is."""
        self.dialog.get_by_label("Name", exact=True).fill(name)
        self.page.keyboard.press("Enter")
        expect(self.dialog).to_have_count(0)

    def retype(self, label, text):
        """With real keys: in Firefox, `fill` leaves a number's old digits, and sends no change."""
        self.page.get_by_label(label, exact=True).press("ControlOrMeta+a")
        self.page.keyboard.type(text)

    def drop(self, files, how="drop"):
        """`files` are bytes by path. Says whether the browser was kept from opening them."""
        encoded = [[path, base64.b64encode(data).decode()] for path, data in files.items()]
        return self.page.evaluate(_GIVE, [how, encoded])

    def identify(self, image):
        self.drop({"probe": image})

    def shows(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def lacks(self, text):
        expect(self.page.get_by_text(text)).to_have_count(0)

    def is_titled(self, title):
        expect(self.page.locator("main h1")).to_have_text(title)
