import socket
import sqlite3
from contextlib import ExitStack, closing

from playwright.sync_api import expect

from scripts.harness.api_client import Collection, ok
from scripts.harness.browser import settle
from scripts.harness.data import orl
from scripts.harness.servers import ADMIN_KEY, Server, wait_for


def test_training_is_followed_reported_and_rolled_back(console, collection):
    collection.enroll_orl(range(1, 16), range(1, 6))
    page = console.open(collection, "training")
    console.shows("75 changes since the last training")
    console.press("Train now")
    expect(page.get_by_role("row", name="Version 1")).to_contain_text("Active")
    expect(page.locator(".chart svg")).to_have_count(3)
    named = ok(collection.get("/models/1"))["report"]["named"]["value"]
    assert abs(float(page.locator(".figure strong").first.inner_text().rstrip("%")) - 100 * named) < 0.06
    page.locator(".kernels").scroll_into_view_if_needed()
    expect(page.get_by_alt_text("The model's kernels")).to_be_visible()

    console.press("Roll back")
    console.shows("Pinned to version 0")
    assert collection.state()["model_version"] == 0


def test_the_gallery_check_fixes_each_finding_in_one_click(console, collection):
    collection.enroll_orl(range(1, 13), range(1, 6))
    (misplaced,) = collection.enroll("s3", orl(2, 6))
    collection.enroll("twin", *(orl(6, shot) for shot in range(6, 11)))
    collection.enroll("solo", orl(30, 1))
    page = console.open(collection, "check")
    console.press("Train and check")

    console.press("Move to s2")
    console.shows("No face looks mislabelled")
    assert ok(collection.get(f"/faces/{misplaced['id']}"))["subject"] == "s2"
    console.press("Merge into s6")
    console.shows("Nobody seems to be enrolled twice")
    assert collection.subject("s6")["face_count"] == 10
    page.locator(".finding", has_text="solo").get_by_role("link", name="Add faces").click()
    console.is_titled("Add faces of solo")


def test_a_poor_report_offers_hybrid_and_a_refusal_names_the_fix(console, collection):
    for label in range(8):
        collection.enroll(f"mixed {label}", *(orl(5 * label + offset, 1) for offset in range(1, 6)))
    collection.train()
    page = console.open(collection, "training")
    console.shows("does poorly on this gallery")
    console.allow(409)
    console.press("Switch to hybrid")
    expect(page.locator(".toast")).to_contain_text("volterrafaces models pull")


def test_people_who_wait_for_a_training_are_listed(console, collection):
    ok(collection.patch(engine="kdda-svm"))
    collection.enroll_orl(range(1, 5)).train()
    console.open(collection, "people")
    collection.enroll_orl([5])
    console.shows("cannot name s5 until it is trained again")


def test_every_page_fits_a_phone(console, collection):
    (face,) = collection.enroll("W" * 255, orl(9, 1))
    collection.enroll_orl(range(1, 5)).train()
    console.page.set_viewport_size({"width": 340, "height": 700})
    pages = ["people", "enroll", "training", "check", "settings", "keys", "identify"]
    for path in [f"people/{face['subject_id']}", *pages]:
        page = console.open(collection, path)
        if path == "identify":
            console.identify(orl(9, 1))
            page.locator(".answer").wait_for()
        settle(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, path


def test_a_service_in_trouble_is_reported_and_waited_for(console, tmp_path):
    with Server(tmp_path, "--no-trainer", max_requests=12) as server:
        console.url = server.url
        collection = Collection.create(server.http).enroll_orl([1, 2])
        page = console.open(collection, "training")
        console.press("Train now")
        console.press("Cancel training")
        console.shows("The last training was cancelled")
        ok(collection.delete(f"/subjects/{collection.subject('s2')['id']}"), 204)
        console.shows("Erasure is under way")
        with closing(sqlite3.connect(server.data_dir / "volterrafaces.db")) as database, database:
            database.execute("UPDATE collections SET last_error = 'Out of memory.'")
        console.shows("The last training failed: Out of memory.")

        console.allow(503, "ERR_")
        stalled = f"POST /v1/detect HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {ADMIN_KEY}\r\n"

        def take_a_place():
            connection = uploads.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            connection.sendall(f"{stalled}Content-Length: 9\r\n\r\n".encode())
            return collection.get().status_code == 503

        with ExitStack() as uploads:
            wait_for(take_a_place)
            with page.expect_response(lambda response: response.status == 503):
                page.get_by_role("link", name="People").click()
        expect(page.locator(".tile img")).to_have_count(1)
    console.shows("The service does not answer")
