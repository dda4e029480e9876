from scripts.harness.api_client import ok, refused
from scripts.harness.data import encode, orl, orl_pixels


def test_a_stranger_under_a_name_is_found_and_can_be_dismissed_for_good(server, collection):
    (odd,) = collection.enroll_orl(range(1, 9)).enroll("s2", orl(30, 1))
    collection.train()
    (finding,) = (each for each in collection.items("/check") if each["face_id"] == odd["id"])
    assert (finding["kind"], finding["subject"]) == ("outlier", "s2")

    for _ in range(2):
        ok(collection.post(f"/check/{finding['id']}/dismiss"), 204)
        assert odd["id"] not in [each["face_id"] for each in collection.items("/check")]
        collection.enroll("s1", orl(1, 5))
        collection.train()
    refused(collection.post("/check/nothing/dismiss"), 404, "finding_not_found")


def test_an_enrollment_gives_the_quality_and_whom_the_face_resembles(server, collection):
    collection.enroll_orl(range(1, 5), [1, 2])
    copy, new = collection.enroll("other", encode(orl_pixels(3, 1), "JPEG"), orl(30, 1))
    assert (copy["resembles"]["subject"], new["resembles"]) == ("s3", None)
    assert 0.5 < new["quality"] == collection.face(orl(30, 1))["quality"] <= 1


def test_the_report_follows_the_collections_rate(server, collection):
    collection.enroll_orl(range(1, 7)).train()
    before = collection.items("/models")[0]["report"]
    ok(collection.patch(false_match_rate=0.0001))
    after = collection.items("/models")[0]["report"]
    assert after["threshold"] == collection.face(orl(1, 9))["threshold"] > before["threshold"]
    assert after["named"]["value"] < before["named"]["value"]
    assert "0.01%" in after["verdict"]
