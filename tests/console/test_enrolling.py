import pytest
from playwright.sync_api import expect

from scripts.harness.api_client import ok
from scripts.harness.data import orl, orl_photo
from tests.console.tab import MARKUP, faces_by_name

PAIR = orl_photo((8, 1), (2, 2))


def names_shown(console):
    inputs = console.dialog.locator(".names input")
    expect(inputs.first).to_be_visible()
    return inputs.evaluate_all("(inputs) => inputs.map((input) => input.value)")


def test_each_file_of_a_folder_is_accounted_for_and_a_face_is_chosen(console, photos):
    page = console.open(photos, "enroll")
    console.allow(415, 422)
    console.drop(
        {
            "Ada/1.png": orl_photo((1, 1)),
            "Ada/2019/2.png": orl_photo((1, 2)),
            "Ada/3.png": orl_photo((1, 1)),
            "Ada/.DS_Store": b"clutter",
            "Bo/1.png": orl_photo((2, 1)),
            "Bo/2.jpg": b"not an image",
            "Bo/3.png": PAIR,
            "4.png": orl_photo((3, 1)),
        }
    )
    assert names_shown(console) == ["", "Ada", "Bo"]
    console.confirm("Enroll")
    console.shows("3 new · 1 already enrolled · 2 refused")
    for kind, path in (("refused", "Bo/2.jpg"), ("duplicate", "Ada/3.png"), ("skipped", "4.png")):
        expect(page.locator(f".{kind} li").first).to_contain_text(path)

    console.press("Choose the face")
    expect(console.dialog.locator(".stage img")).to_be_visible()
    console.dialog.locator(".box").last.click()
    console.confirm("Enroll")
    console.shows("4 faces enrolled")
    assert faces_by_name(photos) == {"Ada": 2, "Bo": 2}
    chosen = photos.items("/faces", subject_id=photos.subject("Bo")["id"])[-1]
    assert chosen["box"]["x"] > 264


def test_a_folder_on_disk_is_chosen(console, collection, browser, tmp_path):
    if browser.browser_type.name == "firefox":
        pytest.skip("Firefox cannot be made to choose a folder")
    for person in (1, 2):
        (tmp_path / f"Person {person}").mkdir()
        (tmp_path / f"Person {person}" / "1.png").write_bytes(orl(person, 1))
    page = console.open(collection, "enroll")
    with page.expect_file_chooser() as chooser:
        console.press("Choose a folder")
    chooser.value.set_files(tmp_path)
    console.confirm("Enroll")
    console.shows("2 faces enrolled")
    assert faces_by_name(collection) == {"Person 1": 1, "Person 2": 1}


def test_photos_dropped_on_the_welcome_are_enrolled_and_a_like_name_is_suggested(console, collection):
    page = console.open(collection, "people")
    assert console.drop({"1.png": orl(1, 1), "2.png": orl(1, 2)})
    console.name(MARKUP)
    console.shows("2 faces enrolled")

    collection.enroll("Ada", orl(2, 1))
    console.drop({"3.png": orl(2, 2)})
    console.dialog.get_by_label("Name", exact=True).fill("ada")
    page.keyboard.press("Enter")
    expect(console.dialog.locator(".choice")).to_have_text(["Ada1 face", "New person: ada"])
    console.dialog.locator(".choice").first.click()
    console.shows("1 face enrolled")
    assert faces_by_name(collection) == {MARKUP: 2, "Ada": 2}


def test_a_face_that_resembles_someone_else_is_pointed_out(console, photos):
    photos.enroll("Ada", orl_photo((2, 1)))
    page = console.open(photos, "enroll")
    console.drop({"Countess/1.png": orl_photo((2, 2))})
    console.confirm("Enroll")
    expect(page.locator(".stored li")).to_contain_text("The face of Countess resembles Ada")


def test_an_unclear_folder_is_asked_about_and_its_names_are_corrected(console, collection):
    collection.enroll("Ada Lovelace", orl(1, 1))
    console.open(collection, "enroll")
    names = ["ada lovelace", "Bob Ray", "Cy Twombly"]
    console.drop({f"Staff/{name}.png": orl(number, 2) for number, name in enumerate(names, 1)})
    console.shows("'Staff' may be one person")
    assert names_shown(console) == names
    console.press("Use Ada Lovelace, who is enrolled")
    console.dialog.get_by_label("Name for Staff/Bob Ray.png").fill("Robert Ray")
    console.confirm("Enroll")
    console.shows("3 faces enrolled")
    assert faces_by_name(collection) == {"Ada Lovelace": 2, "Robert Ray": 1, "Cy Twombly": 1}


def test_adding_a_folder_of_several_people_to_one_person_asks_first(console, collection):
    (face,) = collection.enroll("Ada", orl(1, 1))
    console.open(collection, "enroll", face["subject_id"])
    console.drop({"Team/Ada/1.png": orl(1, 2), "Team/Bo/1.png": orl(2, 1), "Team/Bo/2020/1.png": orl(2, 2)})
    assert names_shown(console) == ["Ada", "Bo"]
    expect(console.button("All are Ada")).to_be_visible()
    console.confirm("Enroll")
    console.shows("3 faces enrolled")
    assert faces_by_name(collection) == {"Ada": 2, "Bo": 2}


def test_an_upload_keeps_no_trace_of_a_deleted_person_and_shows_none_to_another(console, photos):
    (bo,) = photos.enroll("Bo", orl_photo((2, 1)))
    console.open(photos, "enroll")
    console.drop({"Ada/1.png": orl_photo((1, 1)), "Ada/2.png": PAIR})
    console.confirm("Enroll")
    console.shows("Ada/2.png")
    console.open(photos, "enroll", bo["subject_id"])
    console.drop({"1.png": orl_photo((2, 3))})
    console.shows("1 new · 0 already enrolled · 0 refused")
    console.lacks("Ada")

    console.open(photos, "enroll")
    console.drop({"Ada/3.png": orl_photo((1, 3)), "Ada/2.png": PAIR})
    console.confirm("Enroll")
    console.shows("Ada/2.png")
    ok(photos.delete(f"/subjects/{photos.subject('Ada')['id']}"), 204)
    console.lacks("Ada")


def test_a_person_who_is_deleted_during_their_upload_stays_deleted(console, collection):
    page = console.open(collection, "enroll")
    console.allow(404)

    def delete_before_the_second_batch(route):
        for subject in collection.items("/subjects"):
            collection.delete(f"/subjects/{subject['id']}")
        route.continue_()

    page.route("**/faces", delete_before_the_second_batch)
    console.drop({f"Ada/{shot}.png": orl(1, shot) for shot in range(1, 11)})
    console.confirm("Enroll")
    console.shows("2 left out, as their person was deleted")
    assert faces_by_name(collection) == {}
