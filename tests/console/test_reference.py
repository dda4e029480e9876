"""The examples at /docs work as they are filled in."""

import io
import re
import zipfile

from playwright.sync_api import expect

from scripts.harness.api_client import ok
from scripts.harness.data import orl_photo
from scripts.harness.servers import ADMIN_KEY, Server


def folders():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("Bob/1.png", orl_photo((2, 1)))
    return data.getvalue()


def execute(page, name, file):
    """Tries an operation, and changes nothing but its files."""
    panel = page.locator(f".opblock[id$='-{name}']")
    panel.locator("button").first.click()
    panel.get_by_role("button", name="Try it out").click()
    button = panel.get_by_role("button", name="Execute")
    expect(button).to_be_visible()
    add = panel.get_by_role("button", name=re.compile("Add .*item"))
    if add.count() and not panel.locator("input[type=file]").count():
        add.click()
    for chooser in panel.locator("input[type=file]").all():
        chooser.set_input_files({"name": "upload", "mimeType": "application/octet-stream", "buffer": file})
    with page.expect_response(re.compile("/v1/"), timeout=60_000) as reply:
        button.click()
    assert reply.value.ok, (name, reply.value.text())
    panel.locator("button").first.click()


def test_every_example_that_needs_no_id_works_as_it_stands(browser, tmp_path):
    with Server(tmp_path, "--no-trainer") as server, browser.new_context() as context:
        paths = ok(server.http.get("/openapi.json"))["paths"]
        names = [
            operation["operationId"]
            for path, methods in paths.items()
            for operation in methods.values()
            if path.startswith("/v1") and "_id}" not in path and "PASTE" not in str(operation)
        ]
        first, last = ["create_collection", "enroll_faces"], ["import_collection", "delete_collection"]
        page = context.new_page()
        page.goto(f"{server.url}/docs")
        page.get_by_role("button", name="Authorize", exact=True).first.click()
        page.locator(".auth-container input").press_sequentially(ADMIN_KEY)
        page.get_by_role("button", name="Apply credentials").click()
        page.get_by_role("button", name="Close", exact=True).click()
        files = {
            "enroll_archive": folders(),
            "import_collection": server.http.get("/v1/collections/default/export").content,
        }
        for name in [*first, *(name for name in names if name not in first + last), *last]:
            execute(page, name, files.get(name, orl_photo((1, 1))))
        subjects = ok(server.http.get("/v1/collections/default/subjects"))["items"]
        assert {(each["name"], each["display_name"]) for each in subjects} >= {
            ("Ada Lovelace", None),
            ("Bob", None),
        }
