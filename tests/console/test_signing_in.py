import pytest
from playwright.sync_api import expect

from scripts.harness.api_client import ok, refused
from scripts.harness.data import orl
from scripts.harness.servers import ADMIN_KEY


def test_pages_carry_a_strict_policy_and_other_paths_are_problems(site):
    anonymous = site.client()
    for path in ("/", "/docs"):
        policy = anonymous.get(path).headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
    for path in ("/nothing", "/static/nothing.js", "/static/js/", "/static/%2e%2e/__init__.py"):
        refused(anonymous.get(path), 404, "route_not_found")


def test_the_api_reference_works_offline(console):
    console.page.goto(f"{console.url}/docs")
    console.page.locator("#operations-Operations-check_liveness button").first.click()
    console.press("Try it out")
    console.press("Execute")
    expect(console.page.locator(".live-responses-table")).to_contain_text('"status": "ok"')


def test_a_linked_key_leaves_the_address_and_the_history(console):
    console.sign_in()
    addresses = console.page.evaluate("navigation.entries().map((entry) => entry.url)")
    assert ADMIN_KEY not in str([console.page.url, addresses])
    console.page.reload()
    console.press("Sign out admin")
    expect(console.page.get_by_label("API key")).to_be_focused()
    assert ADMIN_KEY not in console.page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_a_key_is_typed_then_made_then_revoked(console, collection, site):
    page = console.page
    console.allow(401)
    page.goto(console.url)
    page.get_by_label("API key").fill("wrong ключ")
    page.keyboard.press("Enter")
    console.shows("The key is wrong")
    page.get_by_label("API key").fill(ADMIN_KEY)
    page.keyboard.press("Enter")

    page.get_by_role("link", name="Keys").click()
    ok(site.http.post("/v1/keys", json={"role": "write", "label": "Old door"}), 201)
    console.press("New key")
    page.get_by_label("Label").fill("Front door")
    page.get_by_label("Role").select_option("write")
    page.get_by_label("May use").select_option(collection.name)
    console.confirm("Create")
    client = site.client(page.get_by_label("The new key").input_value())
    assert ok(client.get("/v1/me")).items() >= {"role": "write", "collection": collection.name}.items()

    page.get_by_role("row", name="Old door").get_by_role("button", name="Revoke").click()
    console.confirm("Revoke")
    console.open(collection, "people")
    console.open(collection, "keys")
    expect(page.get_by_label("The new key")).to_be_visible()
    page.get_by_role("row", name="Front door").get_by_role("button", name="Revoke").click()
    console.confirm("Revoke")
    refused(client.get("/v1/me"), 401, "invalid_key")
    expect(page.get_by_label("The new key")).to_have_count(0)


@pytest.mark.parametrize(
    ("role", "bound", "pages"),
    [
        ("identify", False, ["Identify"]),
        ("identify", True, ["Identify"]),
        ("write", False, ["People", "Enroll", "Identify", "Unsorted", "Visits", "Training", "Check"]),
        (
            "admin",
            True,
            ["People", "Enroll", "Identify", "Unsorted", "Visits", "Training", "Check", "Settings"],
        ),
    ],
)
def test_a_key_gets_the_parts_it_may_use(console, collection, site, role, bound, pages):
    collection.enroll_orl([1, 2])
    request = {"role": role, "collection": collection.name if bound else None}
    key = ok(site.http.post("/v1/keys", json=request), 201)
    console.sign_in(key["key"])
    page = console.open(collection, "identify")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(pages)
    expect(page.get_by_role("button", name="New collection")).to_have_count(0)
    console.identify(orl(2, 1))
    expect(page.locator(".candidates li").first).to_contain_text("s2")
    expect(page.get_by_alt_text("Patch votes over the face")).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0)

    console.allow(401)
    ok(site.http.delete(f"/v1/keys/{key['id']}"), 204)
    if role == "identify":
        console.identify(orl(2, 1))
    console.shows("has been revoked")
    expect(page.locator(".candidates")).to_have_count(0)
