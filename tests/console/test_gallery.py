import re

from playwright.sync_api import expect

from scripts.harness.api_client import ok
from scripts.harness.browser import film
from scripts.harness.data import orl_photo
from scripts.harness.servers import wait_for

MARKUP = "<img src=x> & <b>Zoë</b>"
# Notes each camera stream and each blob URL that is not yet released.
SPY = """
    window.streams = []; window.blobs = new Set();
    const { getUserMedia } = MediaDevices.prototype, { createObjectURL, revokeObjectURL } = URL;
    MediaDevices.prototype.getUserMedia = async function (wish) {
        streams.push(await getUserMedia.call(this, wish)); return streams.at(-1);
    };
    URL.createObjectURL = (blob) => { const url = createObjectURL(blob); blobs.add(url); return url; };
    URL.revokeObjectURL = (url) => { blobs.delete(url); revokeObjectURL(url); };
"""


def faces_by_name(collection):
    return {subject["name"]: subject["face_count"] for subject in collection.items("/subjects")}


def test_a_newcomer_is_recognised_by_their_webcam_with_the_keyboard_alone(console, collection, camera):
    film(camera, 5, range(1, 8))
    console.page.context.grant_permissions(["camera"])
    console.page.add_init_script(SPY)
    page = console.open(collection, "people")
    expect(page.get_by_label("Your name")).to_be_focused()
    page.keyboard.type("Ada\n")
    expect(page.get_by_alt_text("Capture 1")).to_be_visible()
    film(camera, 5, range(8, 11))
    expect(page.locator(".box.match")).to_have_text("Ada")
    assert faces_by_name(collection) == {"Ada": 5}

    expect(page.get_by_role("button", name="Freeze and explain")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".evidence img")).to_have_count(2)
    assert page.evaluate("[streams.map((stream) => stream.active), blobs.size]") == [[False, False], 0]


def test_a_refused_camera_says_what_to_do(console, collection, camera):
    film(camera, 5, [1])
    console.page.context.grant_permissions([])
    console.open(collection, "identify", "live")
    console.shows("Allow it in the address bar")


def test_a_folder_is_enrolled_with_a_reason_beside_each_refused_file(console, collection, tmp_path):
    files = {
        "Ada/1.png": orl_photo((1, 1)),
        "Ada/2019/2.png": orl_photo((1, 2)),
        "Ada/.DS_Store": b"clutter",
        "Bo/1.png": orl_photo((2, 1)),
        "Bo/broken.jpg": b"not an image",
        "Bo/party.png": orl_photo((2, 2), (2, 3)),
        "loose.png": orl_photo((3, 1)),
    }
    for path, data in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(data)
    page = console.open(collection, "enroll")
    console.choose("Choose a folder", tmp_path)
    console.confirm("Enroll")
    console.shows("3 new · 0 already enrolled · 3 refused")
    for name, reason in {"broken.jpg": "image", "party.png": "2 faces", "loose.png": "nobody's"}.items():
        expect(page.locator(".refusals li", has_text=name).locator("span")).to_contain_text(reason)
    console.press("Use the largest face")
    console.shows("4 faces enrolled")
    assert faces_by_name(collection) == {"Ada": 2, "Bo": 2}


def test_dropped_photos_are_enrolled_and_then_named_in_a_group(console, collection):
    page = console.open(collection, "enroll")
    drop = """(files) => {
        const dataTransfer = new DataTransfer();
        for (const bytes of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], "photo.jpg"));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    page.evaluate(drop, [list(orl_photo((2, shot), format="JPEG")) for shot in (1, 2, 3)])
    page.get_by_label("Name", exact=True).fill(MARKUP)
    console.confirm("Enroll")
    console.shows("3 faces enrolled")

    console.open(collection, "identify")
    console.identify(orl_photo((8, 1), (2, 1)))
    known, stranger = page.locator(".box.match"), page.locator(".box.unknown")
    expect(known).to_have_text(MARKUP)
    picture = page.locator(".stage img").bounding_box()
    assert stranger.bounding_box()["x"] < picture["x"] + picture["width"] / 2 < known.bounding_box()["x"]
    for box, title in ((stranger, "Unknown"), (known, MARKUP)):
        box.press("Enter")
        expect(page.locator(".answer h2")).to_have_text(title)

    console.allow(415)
    console.identify(b"not an image")
    expect(page.get_by_role("alert")).to_contain_text("image")


def test_people_are_paged_and_searched(console, collection):
    for number in range(60):
        ok(collection.post("/subjects", json={"name": f"Member {number}"}), 201)
    page = console.open(collection, "people")
    tiles = page.locator(".tile strong")
    expect(tiles).to_have_count(48)
    console.press("Next")
    expect(tiles).to_have_count(12)
    tiles.first.click()
    console.is_titled("Member 48")
    page.go_back()
    expect(tiles).to_have_count(12)
    page.get_by_label("Search by name").fill("ber 17")
    expect(tiles).to_have_text(["Member 17"])
    page.get_by_label("Search by name").fill("%")
    console.shows("Nobody found")


def test_a_person_is_renamed_disabled_merged_and_deleted(console, collection):
    collection.enroll_orl([1, 2, 3])
    page = console.open(collection, "people", collection.subject("s1")["id"])
    console.allow(409)
    console.press("Rename")
    page.get_by_label("Name", exact=True).fill("s2")
    page.keyboard.press("Enter")
    console.shows("There is already a subject")
    page.get_by_label("Name", exact=True).fill(MARKUP)
    console.confirm("Save")
    console.is_titled(MARKUP)

    for action, enabled in (("Disable", False), ("Enable", True)):
        console.press(action)
        wait_for(lambda enabled=enabled: collection.subject(MARKUP)["enabled"] == enabled)
    expect(page.get_by_role("button", name="Disable")).to_be_visible()

    console.press("Move this face")
    page.get_by_role("radio", name="s3").check()
    console.confirm("Move")
    expect(page.locator(".tile")).to_have_count(3)
    console.press("Delete this face")
    console.confirm("Delete")
    expect(page.locator(".tile")).to_have_count(2)

    console.press("Merge")
    page.get_by_role("radio", name="s2").check()
    console.confirm("Merge")
    console.is_titled("s2")
    assert faces_by_name(collection) == {"s2": 6, "s3": 5}
    console.press("Delete")
    console.confirm("Delete")
    expect(page.locator(".tile strong")).to_have_text(["s3"])


def test_a_collection_is_created_changed_and_deleted(console, sqlite_server):
    page, path = console.page, "/v1/collections/Door.1"
    console.sign_in()
    console.press("New collection")
    page.get_by_label("Name", exact=True).fill("Door.1")
    console.confirm("Create")
    expect(page).to_have_url(re.compile("#/Door.1/people"))
    expect(page.get_by_label("Collection", exact=True)).to_have_value("Door.1")
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Engine").select_option("volterra-paper")
    page.get_by_label("False-match rate").fill("0.1")
    page.get_by_label("Train automatically").uncheck()
    console.press("Save")
    console.shows("Saved.")
    wanted = {"engine": "volterra-paper", "false_match_rate": 0.001, "auto_train": False}
    assert ok(sqlite_server.http.get(path)).items() >= wanted.items()

    console.allow(404)
    console.press("Delete collection")
    page.get_by_label("Type its name").fill("Door.1")
    console.confirm("Delete")
    expect(page.get_by_label("Collection", exact=True)).not_to_have_value("Door.1")
    assert sqlite_server.http.get(path).status_code == 404
