import io

import pytest
from PIL import ExifTags, Image
from pillow_heif import register_heif_opener
from playwright.sync_api import expect

from scripts.harness.data import orl_photo
from tests.console.tab import MARKUP, faces_by_name


def is_on_the_right(page, box):
    picture = page.locator(".stage img").bounding_box()
    return box.bounding_box()["x"] > picture["x"] + picture["width"] / 2


def test_a_face_of_a_pasted_photo_is_taught_and_the_photo_survives_a_detour(console, photos):
    page = console.open(photos, "identify")
    console.drop({"image.png": orl_photo((8, 1), (2, 1))}, "paste")
    boxes = page.locator(".box")
    expect(boxes).to_have_count(2)
    next(box for box in boxes.all() if is_on_the_right(page, box)).click()
    console.press("This is…")
    console.name(MARKUP)
    expect(page.locator(".answer h2")).to_have_text(MARKUP)
    assert is_on_the_right(page, page.locator(".box.match"))

    console.press("Unknown")
    console.press("This is…")
    console.name("Bo")
    expect(page.locator(".found .match")).to_have_count(2)
    assert faces_by_name(photos) == {MARKUP: 1, "Bo": 1}

    page.locator(".candidates").get_by_role("link", name="Bo").click()
    console.is_titled("Bo")
    console.go_back()
    expect(page.locator(".box.match")).to_have_count(2)
    expect(page.locator(".answer h2")).to_have_text("Bo")


def test_one_person_twice_in_a_photo_is_not_called_two_people(console, photos):
    photos.enroll("Ada", orl_photo((2, 1)))
    page = console.open(photos, "identify")
    console.identify(orl_photo((2, 1), (2, 2)))
    page.locator(".found .choice:not(.match)").click()
    console.shows("Another face in this photo is more like the same person")


def test_each_of_several_photos_is_answered_and_the_zone_takes_a_click(console, photos):
    photos.enroll("Ada", orl_photo((2, 1)))
    page = console.open(photos, "identify")
    console.allow(415)
    with page.expect_file_chooser() as chooser:
        page.locator(".dropzone").click()
    files = {"a.png": orl_photo((8, 1)), "b.png": orl_photo((2, 2)), "c.png": b"not an image"}
    chooser.value.set_files([{"name": n, "mimeType": "image/png", "buffer": b} for n, b in files.items()])
    expect(page.locator(".shot small")).to_have_text(["Unknown", "Ada", "Not read"])
    page.locator(".shot").nth(1).click()
    expect(page.locator(".answer h2")).to_have_text("Ada")
    page.locator(".shot").nth(2).click()
    expect(page.locator("main").get_by_role("alert")).to_contain_text("image")


def saved_as(format, upright):
    """A file that holds the picture on its side, with the EXIF turn that sets it right."""
    register_heif_opener()
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    upright.convert("RGB").transpose(Image.Transpose.ROTATE_90).save(file, format, exif=exif.tobytes())
    return file.getvalue()


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "TIFF", "HEIF"])
def test_any_format_is_shown_upright_with_its_box_on_the_face(console, photos, format):
    upright = Image.new("L", (800, 304), 50)
    upright.paste(Image.open(io.BytesIO(orl_photo((2, 1)))), (536, 0))
    page = console.open(photos, "identify")
    console.identify(saved_as(format, upright))
    box, picture = page.locator(".box").bounding_box(), page.locator(".stage img").bounding_box()
    assert picture["width"] / picture["height"] == pytest.approx(800 / 304, 0.02)
    assert (box["x"] + box["width"] / 2 - picture["x"]) / picture["width"] == pytest.approx(668 / 800, 0.05)


def test_numbers_and_refusals_read_plainly(console):
    console.sign_in()
    call = "([file, name, values]) => import(`./static/js/${file}.js`).then((it) => it[name](...values))"
    assert console.page.evaluate(call, ["ui/format", "apart", [0.497, 0.5]]) == ["0.497", "0.500"]
    refusal = "There is already a subject 'the subject'."
    plainly = console.page.evaluate(call, ["errors", "inPlainWords", [refusal]])
    assert plainly == "There is already a person 'the subject'."
