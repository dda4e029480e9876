import cv2
from playwright.sync_api import expect

from scripts.harness.browser import film
from scripts.harness.data import orl_photo
from tests.console.tab import faces_by_name
from tests.needs import shared

# Notes each blob URL that is not yet released.
SPY = """() => {
    window.blobs = new Set();
    const { createObjectURL, revokeObjectURL } = URL;
    URL.createObjectURL = (blob) => { const url = createObjectURL(blob); blobs.add(url); return url; };
    URL.revokeObjectURL = (url) => { blobs.delete(url); revokeObjectURL(url); };
}"""


def clip(name):
    video, frames = cv2.VideoCapture(str(shared(f"video/{name}"))), []
    while (frame := video.read()[1]) is not None:
        frames.append(frame)
    return [cv2.imencode(".jpg", frame)[1].tobytes() for frame in frames[::6]]


def test_a_newcomer_is_recognised_by_their_webcam_with_the_keyboard_alone(console, photos):
    page = console.open(photos, "people")
    film(page, [orl_photo((5, shot)) for shot in (1, 2, 3)])
    page.evaluate(SPY)
    expect(page.get_by_label("Your name")).to_be_focused()
    page.keyboard.type("Ada\n")
    expect(page.locator(".capture .box.chosen")).to_be_visible()
    expect(page.locator(".box.match")).to_have_text("Ada")
    assert faces_by_name(photos) == {"Ada": 5}

    expect(console.button("Freeze and explain")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".evidence img")).to_have_count(2)
    assert page.evaluate("[streams.map((stream) => stream.active), blobs.size]") == [[False, False], 0]


def test_with_two_people_in_view_the_webcam_takes_the_one_who_is_chosen(console, photos):
    page = console.open(photos, "enroll")
    film(page, [orl_photo((8, 1), (2, 1))])
    console.press("Start the camera")
    console.name("Ada")
    console.shows("Choose the face to enroll")
    assert faces_by_name(photos) == {}
    # The picture is a mirror's.
    console.press("Face 1")
    expect(page.get_by_alt_text("Capture 1")).to_be_visible()
    console.press("Stop")
    console.is_titled("Ada")
    assert photos.face(orl_photo((2, 2)))["subject"] == "Ada"
    assert photos.face(orl_photo((8, 2)))["subject"] is None


def test_a_frozen_frame_of_a_real_clip_teaches_the_live_view(console, photos):
    page = console.open(photos, "identify")
    film(page, clip("asl-book.mkv"))
    console.press("Use the webcam")
    expect(page.locator(".box")).to_have_count(1)
    console.press("Freeze and explain")
    console.press("This is…")
    console.name("Signer")
    expect(page.locator(".answer h2")).to_have_text("Signer")
    console.press("Use the webcam")
    expect(page.locator(".mirrored .box.match")).to_have_text("Signer")


def test_an_unknown_visit_is_kept_when_asked_and_can_be_named(console, photos):
    photos.enroll("Ada", orl_photo((5, 1)))
    page = console.open(photos, "visits")
    console.shows("Visits are not kept")
    page.get_by_role("link", name="See settings").click()
    console.retype("Days to keep visits", "7\n")
    console.shows("Saved.")

    console.open(photos, "identify")
    film(page, [orl_photo((2, 1))])
    console.press("Use the webcam")
    expect(page.locator(".box")).to_have_text("Not named yet")
    film(page, [orl_photo((5, 2))])
    expect(page.locator(".box.match")).to_have_text("Ada")
    expect(page.locator(".arrivals")).to_contain_text("Unknown")
    console.open(photos, "visits")
    expect(page.locator(".log strong")).to_have_text(["Ada", "Unknown"])
    console.press("This is…")
    console.name("Bo")
    expect(page.locator(".log strong")).to_have_text(["Ada", "Bo"])


def test_a_refused_camera_says_what_to_do(console, photos):
    console.page.context.grant_permissions([])
    console.open(photos, "identify", "live")
    console.shows("Allow it in the address bar")
