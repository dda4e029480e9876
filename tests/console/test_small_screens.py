import pytest
from playwright.sync_api import expect

from scripts.harness.api_client import ok
from scripts.harness.browser import settle
from scripts.harness.data import orl_photo

PHONE = {"width": 340, "height": 700}
TABLET = {"width": 820, "height": 1000}
CUT = "(all) => all.filter((each) => each.scrollWidth > each.clientWidth + 1).length"
SMALL = """(all) => all.map((each) => each.getBoundingClientRect())
    .filter(({ width, height }) => width && Math.min(width, height) < 44).length"""
BROKEN_WORDS = """(table) => {
    const texts = document.createTreeWalker(table, NodeFilter.SHOW_TEXT), range = new Range(), broken = [];
    while (texts.nextNode())
        for (const word of texts.currentNode.data.matchAll(/\\w+/g)) {
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    return broken;
}"""


@pytest.mark.parametrize("screen", [PHONE, TABLET], ids=["phone", "tablet"])
def test_every_page_fits_with_whole_names(console, photos, site, screen):
    (face,) = photos.enroll("W" * 255, orl_photo((9, 1)))
    photos.enroll("Maximiliana Wolfeschlegelstein", orl_photo((2, 1)))
    ok(site.http.post("/v1/keys", json={"role": "identify", "label": "Reception kiosk"}), 201)
    console.page.set_viewport_size(screen)
    page = console.open(photos, "people")
    pages = page.locator("nav a").evaluate_all("(links) => links.map((link) => link.hash.split('/')[2])")
    for path in [["people", face["subject_id"]], *([each] for each in pages)]:
        console.open(photos, *path)
        settle(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"], path
        assert page.locator(".tile strong").evaluate_all(CUT) == 0
        if path == ["keys"]:
            assert page.locator("table").evaluate(BROKEN_WORDS) == []


def test_on_a_phone_the_answer_is_in_view_and_targets_fit_a_finger(console, photos):
    photos.enroll("Ada", orl_photo((2, 1)))
    console.page.set_viewport_size(PHONE)
    page = console.open(photos, "identify")
    assert page.locator("header :is(a, button, select)").evaluate_all(SMALL) == 0
    console.identify(orl_photo((2, 2)))
    expect(page.locator(".answer h2")).to_be_in_viewport()
    expect(page.locator(".box")).to_be_in_viewport()
    console.press("More")
    page.get_by_role("link", name="Keys").click()
    console.is_titled("Keys")
