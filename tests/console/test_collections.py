import re
import zipfile

from playwright.sync_api import expect

from scripts.harness.api_client import Collection, ok
from scripts.harness.data import orl
from tests.console.tab import MARKUP, faces_by_name


def test_a_collection_is_created_changed_and_deleted(console, site):
    page, path = console.page, "/v1/collections/Door.1"
    console.sign_in()
    console.press("New collection")
    page.get_by_label("Name", exact=True).fill("Door.1 ")
    console.confirm("Create")
    expect(page).to_have_url(re.compile("#/Door.1/"))
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Engine").select_option("volterra-paper")
    console.retype("False-match rate, in percent", "0.2")
    page.get_by_label("Train automatically").uncheck()
    console.press("Save")
    console.shows("Saved.")
    wanted = {"engine": "volterra-paper", "false_match_rate": 0.002, "auto_train": False, "framing": "photos"}
    stored = ok(site.http.get(path))
    assert {name: stored[name] for name in wanted} == wanted

    console.allow(404)
    console.press("Delete collection")
    page.get_by_label("Type its name").fill("Door.1")
    console.confirm("Delete")
    expect(page.get_by_label("Collection", exact=True)).to_have_value("default")
    assert site.http.get(path).status_code == 404


def test_saving_one_setting_leaves_what_was_saved_elsewhere(console, collection):
    page = console.open(collection, "settings")
    page.get_by_label("Train automatically").check()
    ok(collection.patch(false_match_rate=0.0005))
    with page.expect_request(lambda request: request.method == "PATCH"):
        console.press("Save")
    expect(page.get_by_label("False-match rate")).to_have_value("0.05")
    assert collection.state().items() >= {"false_match_rate": 0.0005, "auto_train": True}.items()


def test_no_other_collection_stands_in_for_one_that_is_not_there(console, collection):
    console.allow(404)
    for name in ("mistyped", "two%20words", ".."):
        console.follow(name, "enroll")
        console.shows(f"There is no collection “{name.replace('%20', ' ')}”")
        assert console.drop({"1.png": orl(1, 1)})
        expect(console.dialog).to_have_count(0)
    console.open(collection, "enroll")
    ok(collection.delete(), 204)
    console.shows(f"There is no collection “{collection.name}”")


def test_a_typed_collection_is_tidied_or_said_to_be_missing(console, collection, site):
    console.sign_in(ok(site.http.post("/v1/keys", json={"role": "identify"}), 201)["key"])
    console.allow(404)
    console.retype("Collection", "staff \n")
    console.shows("There is no collection “staff”")
    console.retype("Collection", f"{collection.name} \n")
    console.is_titled("Identify")
    expect(console.page).to_have_url(re.compile(f"#/{collection.name}/identify"))


def test_an_export_is_saved_and_imported_under_a_new_name(console, collection, site, tmp_path):
    collection.enroll_orl([1, 2], [1, 2])
    page = console.open(collection, "settings")
    # Firefox tells its driver of no download, so the file is taken where the browser would take it.
    page.evaluate("""() => {
        const create = URL.createObjectURL;
        URL.createObjectURL = (blob) => create((window.saved = blob));
        HTMLAnchorElement.prototype.click = function () { window.savedAs = this.download; };
    }""")
    console.press("Export")
    console.shows("Exported")
    file = tmp_path / page.evaluate("savedAs")
    file.write_bytes(bytes(page.evaluate("async () => [...new Uint8Array(await saved.arrayBuffer())]")))
    assert (file.name, zipfile.is_zipfile(file)) == (f"{collection.name}.zip", True)

    copy = Collection(site.http, f"{collection.name}-copy")
    console.press("Import")
    console.dialog.get_by_label("Export").set_input_files(file)
    console.dialog.get_by_label("Name").fill(copy.name)
    console.confirm("Import")
    expect(page.locator(".tile strong")).to_have_text(["s1", "s2"])
    assert faces_by_name(copy) == {"s1": 2, "s2": 2}


def test_changes_name_the_key_that_made_them_after_it_is_revoked(console, collection, site):
    key = ok(site.http.post("/v1/keys", json={"role": "write", "label": "Front desk"}), 201)
    Collection(site.client(key["key"]), collection.name).enroll(MARKUP, orl(1, 1), orl(1, 2))
    ok(site.http.delete(f"/v1/keys/{key['id']}"), 204)
    page = console.open(collection, "changes")
    rows = page.get_by_role("row")
    expect(rows.filter(has_text="Revoked the key Front desk").first).to_contain_text("configured admin key")
    expect(rows.filter(has_text=f"Enrolled 2 faces of {MARKUP}").first).to_contain_text("Front desk")
