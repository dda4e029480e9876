from playwright.sync_api import expect

from scripts.harness.api_client import ok
from scripts.harness.data import orl_photo
from tests.console.tab import faces_by_name


def test_unsorted_groups_are_named_split_and_dismissed(console, photos):
    photos.enroll("Ada", orl_photo((5, 1)))
    page = console.open(photos, "unsorted")
    files = {f"trip/{shot}.png": orl_photo((2, shot), (5, shot + 1)) for shot in (1, 2, 3)}
    console.drop(files | {"trip/4.png": orl_photo((2, 4)), "trip/notes.txt": b"x", ".DS_Store": b"x"})
    console.shows("7 new faces found")
    titles = page.locator(".group h2")
    expect(titles).to_have_text(["4 faces", "3 faces"])
    assert {face["reference"] for face in photos.items("/unsorted")} == {None}

    console.press("This is Ada")
    expect(titles).to_have_text(["4 faces"])
    page.get_by_label("Face 4").uncheck()
    expect(titles).to_have_text(["3 of 4 faces"])
    console.press("Name…")
    console.name("Bo")
    expect(titles).to_have_text(["1 face"])
    console.press("Dismiss")
    console.confirm("Dismiss")
    console.shows("Drop photos that have no names yet")
    assert (faces_by_name(photos), photos.state()["unsorted_count"]) == ({"Ada": 4, "Bo": 3}, 0)


def test_deleting_a_person_offers_to_erase_their_unsorted_faces(console, photos):
    (face,) = photos.enroll("Ada", orl_photo((5, 1)))
    ok(photos.post("/unsorted", files={"file": orl_photo((5, 2), (2, 1))}), 201)
    page = console.open(photos, "people", face["subject_id"])
    console.allow(404)
    console.press("Delete")
    page.get_by_label("Also erase the unsorted faces").check()
    console.confirm("Delete")
    console.shows("Deleted, with 1 unsorted face.")
    assert photos.state()["unsorted_count"] == 1
