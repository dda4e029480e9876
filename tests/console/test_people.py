from playwright.sync_api import expect

from scripts.harness.api_client import ok
from scripts.harness.servers import wait_for
from tests.console.tab import MARKUP, faces_by_name


def add_people(collection, *names):
    return [ok(collection.post("/subjects", json={"name": name}), 201) for name in names]


def test_people_are_paged_sorted_and_searched(console, collection):
    add_people(collection, *(f"Member {number:02}" for number in range(58)), "Álvarez, José", "Zoë D’Arcy")  # noqa: RUF001
    page = console.open(collection, "people")
    tiles = page.locator(".tile strong")
    expect(tiles).to_have_count(48)
    expect(tiles.first).to_have_text("Álvarez, José")
    console.press("Next")
    expect(tiles).to_have_count(12)
    expect(page.locator("main h1")).to_be_in_viewport()
    tiles.first.click()
    console.is_titled("Member 47")
    console.go_back()
    expect(tiles).to_have_count(12)
    page.get_by_label("Order").select_option("newest")
    expect(tiles.first).to_contain_text("Zoë")
    page.get_by_label("Search by name").fill("jose alvarez")
    expect(tiles).to_have_text(["Álvarez, José"])
    page.get_by_label("Search by name").fill("%")
    console.shows("Nobody found")


def test_people_and_the_picker_follow_what_is_done_elsewhere(console, collection, site):
    page = console.open(collection, "people")
    console.shows("Nobody is enrolled")
    (ada,) = add_people(collection, "Ada")
    tiles = page.locator(".tile strong")
    expect(tiles).to_have_text(["Ada"])
    ok(collection.patch(f"/subjects/{ada['id']}", display_name="Countess"))
    expect(tiles).to_have_text(["Countess"])

    page.get_by_label("Search by name").fill("zz")
    console.shows("Nobody found")
    console.open(collection, "enroll")
    add_people(collection, "Bo")
    console.open(collection, "people")
    expect(tiles).to_have_text(["Bo", "Countess"])

    ok(site.http.post("/v1/collections", json={"name": f"{collection.name}-2"}), 201)
    page.get_by_label("Collection", exact=True).focus()
    expect(page.locator("option", has_text=f"{collection.name}-2")).to_have_count(1)


def test_a_person_is_renamed_disabled_and_deleted(console, collection):
    collection.enroll_orl([1, 2, 3])
    page = console.open(collection, "people", collection.subject("s1")["id"])
    console.allow(409, 404)
    console.press("Rename")
    page.get_by_label("Name", exact=True).fill("s2")
    page.keyboard.press("Enter")
    console.shows("There is already a person 's2'")
    page.get_by_label("Name", exact=True).fill(MARKUP)
    console.confirm("Save")
    console.is_titled(MARKUP)

    for action, enabled in (("Disable", False), ("Enable", True)):
        console.press(action)
        wait_for(lambda enabled=enabled: collection.subject(MARKUP)["enabled"] == enabled)
    expect(console.button("Disable")).to_be_visible()

    console.press("Move this face")
    console.dialog.get_by_role("button", name="s3").click()
    console.confirm("Move")
    expect(page.locator(".tile")).to_have_count(3)
    console.press("Delete")
    console.confirm("Delete")
    expect(page.locator(".tile strong")).to_have_text(["s2", "s3"])
    assert faces_by_name(collection) == {"s2": 4, "s3": 5}
    console.go_back()
    console.shows("This person is no longer here")


def test_enter_only_searches_and_a_merge_shows_both_people_first(console, collection):
    collection.enroll_orl([1, 2, 3], [1])
    page = console.open(collection, "people", collection.subject("s1")["id"])
    console.allow(404)
    console.press("Merge")
    expect(console.dialog.locator(".choice")).to_have_count(2)
    page.keyboard.type("s3\n\n")
    expect(console.dialog.locator(".choice")).to_have_count(1)
    console.dialog.locator(".choice").dblclick()
    expect(console.dialog.locator("figcaption")).to_have_text(["s1", "s3"])
    expect(console.dialog.locator("figure img")).to_have_count(2)
    assert len(faces_by_name(collection)) == 3
    console.confirm("Merge")
    console.is_titled("s3")
    assert faces_by_name(collection) == {"s2": 1, "s3": 2}
    ok(collection.delete(f"/subjects/{collection.subject('s3')['id']}"), 204)
    console.shows("This person is no longer here")


def test_the_end_of_an_erasure_is_shown_until_it_is_dismissed(console, collection):
    collection.enroll_orl([1, 2], [1, 2])
    page = console.open(collection, "people", collection.subject("s1")["id"])
    console.press("Delete this face")
    console.confirm("Delete")
    console.shows("Erasure complete, ")
    page.reload()
    console.shows("Erasure complete, ")
    console.press("Dismiss this notice")
    console.open(collection, "enroll")
    console.lacks("Erasure complete")
    console.open(collection, "settings")
    console.shows("Erasure complete, ")
