import pytest

from scripts.harness.api_client import ok, refused
from scripts.harness.data import orl


def test_a_subject_keeps_what_it_is_given(collection):
    body = {"name": "m-17", "display_name": "Ådne", "enabled": True, "metadata": {"tags": ["a\0", 1.5, None]}}
    created = ok(collection.post("/subjects", json=body), 201)
    assert created.items() >= body.items()
    assert ok(collection.get(f"/subjects/{created['id']}")) == created
    assert collection.items("/subjects", search="åd") == [created]

    changed = ok(collection.patch(f"/subjects/{created['id']}", metadata=[1]))
    assert changed == created | {"metadata": [1]}
    refused(collection.post("/subjects", json={"name": " m-17"}), 409, "subject_exists")


@pytest.mark.parametrize(
    "metadata", ["NaN", '"\\ud800"', "[" * 50 + "]" * 50, '"' + "x" * 20_000 + '"'], ids=range(4)
)
def test_metadata_that_cannot_be_stored_is_refused(collection, metadata):
    body = f'{{"name": "ada", "metadata": {metadata}}}'
    reply = collection.post("/subjects", content=body, headers={"content-type": "application/json"})
    assert "metadata" in refused(reply, 422, "invalid_request")["detail"]


def test_paging_returns_each_subject_once(collection):
    names = [f"person {number}" for number in range(7)]
    for name in names:
        ok(collection.post("/subjects", json={"name": name}), 201)
    assert [subject["name"] for subject in collection.items("/subjects", limit=3)] == names


def test_a_rename_shows_in_the_next_answer_and_cannot_take_a_name(collection):
    collection.enroll_orl([1, 2])
    assert collection.first(orl(1, 1)) == "s1"
    path = f"/subjects/{collection.subject('s1')['id']}"
    refused(collection.patch(path, name="s2"), 409, "subject_exists")
    ok(collection.patch(path, name="ada"))
    assert collection.first(orl(1, 1)) == "ada"


def test_a_disabled_subject_is_never_named(collection):
    collection.enroll_orl([1, 2])
    assert collection.face(orl(1, 1))["subject"] == "s1"
    path = f"/subjects/{collection.subject('s1')['id']}"
    ok(collection.patch(path, enabled=False))
    assert [candidate["subject"] for candidate in collection.face(orl(1, 1))["candidates"]] == ["s2"]
    assert ok(collection.post(f"{path}/verify", content=orl(1, 1)))["match"] is False

    collection.train()
    ok(collection.patch(path, enabled=True))
    assert collection.face(orl(1, 1))["subject"] == "s1"


def test_a_merge_moves_the_faces_and_keeps_the_metadata(collection):
    collection.enroll_orl([1, 2])
    collection.enroll("twin", orl(1, 9))
    twin, kept = collection.subject("twin")["id"], collection.subject("s1")["id"]
    ok(collection.patch(f"/subjects/{twin}", metadata={"a": 1, "b": 1}))
    ok(collection.patch(f"/subjects/{kept}", metadata={"b": 2}))
    assert collection.first(orl(1, 9)) == "twin"
    refused(collection.post(f"/subjects/{twin}/merge", json={"into": twin}), 422, "same_subject")

    merged = ok(collection.post(f"/subjects/{twin}/merge", json={"into": kept}))
    assert (merged["name"], merged["face_count"], merged["metadata"]) == ("s1", 5, {"a": 1, "b": 2})
    assert collection.first(orl(1, 9)) == "s1"
    refused(collection.get(f"/subjects/{twin}"), 404, "subject_not_found")


def test_an_id_is_not_used_again(collection):
    (before,) = collection.enroll("ada", orl(1, 1))
    ok(collection.delete(f"/subjects/{before['subject_id']}"), 204)
    (after,) = collection.enroll("ada", orl(1, 1))
    assert after["subject_id"] != before["subject_id"]
    assert after["id"] != before["id"]


def test_a_search_ignores_accents_apostrophes_and_word_order(collection):
    names = {
        "alvarez": "Álvarez",
        "muller": "Müller",
        "D'Arcy": "D\u2019Arcy",
        "federer, roger": "Roger Federer",
        "lukasz soren": "Søren-Łukasz",
    }
    for name in names.values():
        ok(collection.post("/subjects", json={"name": name}), 201)
    for search, name in names.items():
        assert [subject["name"] for subject in collection.items("/subjects", search=search)] == [name]


def test_subjects_are_listed_by_name_or_newest_and_a_deletion_hides_nobody(collection):
    for name, shown in (("Zoë", None), ("1001", "Bo"), ("émile", None), ("Ada", None), ("ada", None)):
        ok(collection.post("/subjects", json={"name": name, "display_name": shown}), 201)

    def names(**wanted):
        return [subject["name"] for subject in collection.items("/subjects", limit=1, **wanted)]

    assert names(order="name") == ["Ada", "ada", "1001", "émile", "Zoë"]
    assert names(order="newest") == ["ada", "Ada", "émile", "1001", "Zoë"]
    page = ok(collection.get("/subjects", order="name", limit=3))
    ok(collection.delete(f"/subjects/{page['items'][-1]['id']}"), 204)
    rest = ok(collection.get("/subjects", order="name", cursor=page["next_cursor"]))["items"]
    assert [subject["name"] for subject in rest] == ["émile", "Zoë"]
