import json
import os
import signal
import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from scripts.harness.api_client import Collection, ok
from scripts.harness.browser import film
from scripts.harness.data import orl, orl_photo
from tests.console.tab import faces_by_name

OUTAGE = "The service does not answer"


def test_an_upload_waits_out_a_broken_link_and_unsent_files_stand_apart(console, collection):
    page = console.open(collection, "enroll")
    console.allow("ERR_")
    console.drop({f"s{person}/{shot}.png": orl(person, shot) for person in (1, 2, 3) for shot in (1, 2)})
    expect(console.dialog.locator(".names li")).to_have_count(3)
    page.context.set_offline(True)
    console.confirm("Enroll")
    console.shows(OUTAGE)
    console.press("Stop")
    console.shows("Not sent: 6")
    console.shows("0 refused")
    console.press("Send them again")
    console.shows("Enrolling: 0 of 6")
    page.context.set_offline(False)
    console.shows("6 new · 0 already enrolled · 0 refused")
    console.lacks(OUTAGE)
    assert faces_by_name(collection) == {"s1": 2, "s2": 2, "s3": 2}


def test_a_write_that_a_busy_service_sheds_is_sent_again(console, collection):
    page = console.open(collection, "training")
    console.allow(503)
    shed = json.dumps({"code": "overloaded", "detail": "Too many requests."})
    reply = {"status": 503, "content_type": "application/problem+json", "body": shed}
    page.route("**/trainings", lambda route: route.fulfill(**reply), times=1)
    console.press("Train now")
    expect(page.locator("button[aria-busy]")).to_have_count(0)
    assert len(collection.items("/trainings")) == 1


def test_the_live_view_and_a_page_come_back_with_the_service(console, own_server):
    photos = Collection.create(own_server.http, framing="photos")
    for name, person in (("Ada", 5), ("Bo", 2)):
        photos.enroll(name, *(orl_photo((person, shot)) for shot in range(1, 5)))
    page = console.open(photos, "identify")
    film(page, [orl_photo((5, 1))])
    console.press("Use the webcam")
    expect(page.locator(".box.match")).to_have_text("Ada")
    own_server.kill()
    console.shows(OUTAGE)
    film(page, [orl_photo((2, 1))])
    own_server.start()
    expect(page.locator(".box.match")).to_have_text("Bo")
    console.lacks(OUTAGE)

    os.kill(own_server.process.pid, signal.SIGSTOP)
    page.get_by_role("link", name="People").click()
    console.shows(OUTAGE)
    os.kill(own_server.process.pid, signal.SIGCONT)
    expect(page.locator(".tile img")).to_have_count(2)
    console.lacks(OUTAGE)


def test_what_a_service_lacks_or_has_yet_to_do_is_reported(console, own_server):
    collection = Collection.create(own_server.http).enroll_orl([1, 2])
    console.open(collection, "training")
    console.shows(ok(own_server.http.get("/v1/me"))["networks"]["command"])
    console.press("Train now")
    console.press("Cancel training")
    console.shows("The last training was cancelled")
    ok(collection.delete(f"/subjects/{collection.subject('s2')['id']}"), 204)
    console.shows("Erasure is under way")
    with closing(sqlite3.connect(own_server.data_dir / "volterrafaces.db")) as database, database:
        database.execute("UPDATE collections SET last_error = 'Out of memory.'")
    console.shows("Out of memory.")
