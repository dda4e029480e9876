from playwright.sync_api import expect

from scripts.harness.api_client import ok
from scripts.harness.data import orl


def test_training_is_followed_reported_and_rolled_back(console, collection):
    collection.enroll_orl(range(1, 16), range(1, 6))
    page = console.open(collection, "training")
    console.shows("75 changes since the last training")
    console.press("Train now")
    expect(page.get_by_role("row", name="Version 1")).to_contain_text("Active")
    expect(page.locator(".chart svg")).to_have_count(3)
    report = ok(collection.get("/models/1"))["report"]
    expect(page.locator("main h2").first).to_have_text(report["verdict"].replace("`", ""))
    named = report["named"]["value"]
    assert abs(float(page.locator(".figure strong").first.inner_text().rstrip("%")) - 100 * named) < 0.06
    page.locator(".kernels").scroll_into_view_if_needed()
    expect(page.get_by_alt_text("The model's kernels")).to_be_visible()

    console.press("Roll back")
    console.shows("Pinned to version 0")
    assert collection.state()["model_version"] == 0
    console.open(collection, "settings")
    console.shows("Pinned to version 0")


def test_a_training_is_not_asked_for_while_one_runs(console, collection):
    page = console.open(collection, "training")
    job = {"id": "1", "status": "running", "reason": "auto", "progress": 0.5}
    page.route("**/trainings?*", lambda route: route.fulfill(json={"items": [job], "next_cursor": None}))
    page.evaluate("document.querySelector('.heading .primary').click()")
    console.shows("50%")
    expect(console.button("Train now")).to_have_count(0)
    assert collection.items("/trainings") == []


def test_the_gallery_check_confirms_each_fix_once(console, collection):
    collection.enroll_orl(range(1, 13), range(1, 6))
    (misplaced,) = collection.enroll("s3", orl(2, 6))
    collection.enroll("twin", *(orl(6, shot) for shot in range(6, 11)))
    collection.enroll("solo", orl(30, 1))
    page = console.open(collection, "check")
    console.press("Train and check")

    console.button("Move to s2").dblclick()
    console.confirm("Move")
    console.shows("No face looks mislabelled")
    assert ok(collection.get(f"/faces/{misplaced['id']}"))["subject"] == "s2"
    console.button("Merge into s6").dblclick()
    expect(console.dialog.locator("figcaption")).to_have_text(["twin", "s6"])
    assert collection.subject("twin")["face_count"] == 5
    console.confirm("Merge")
    console.shows("Nobody seems to be enrolled twice")
    assert collection.subject("s6")["face_count"] == 10
    page.locator(".finding", has_text="solo").get_by_role("link", name="Add faces").click()
    console.is_titled("Add faces of solo")


def test_a_face_unlike_the_rest_is_found_and_the_finding_dismissed(console, collection):
    ok(collection.patch(engine="hybrid"))
    collection.enroll_orl(range(1, 5)).enroll("s2", orl(10, 1))
    collection.train()
    page = console.open(collection, "check")
    page.locator(".finding", has_text="s2 is unlike their others").get_by_role(
        "button", name="Dismiss"
    ).click()
    console.confirm("Dismiss")
    console.shows("No face is unlike the rest")
    assert collection.subject("s2")["face_count"] == 5


def test_a_volterra_collection_of_photos_is_offered_hybrid(console, photos):
    ok(photos.patch(engine="volterra"))
    console.open(photos, "enroll")
    console.press("Switch to hybrid")
    console.lacks("The hybrid engine is available")
    assert photos.state()["engine"] == "hybrid"


def test_people_who_wait_for_a_training_are_listed(console, collection):
    ok(collection.patch(engine="kdda-svm"))
    collection.enroll_orl(range(1, 5)).train()
    console.open(collection, "people")
    collection.enroll_orl([5])
    console.shows("cannot name s5 until it is trained again")
