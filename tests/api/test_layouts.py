from scripts.harness.api_client import Collection


def test_the_service_says_whose_each_path_is_or_asks(sqlite_server):
    collection = Collection.create(sqlite_server.http)

    def layout(*paths, **options):
        return collection.post("/faces/layout", json={"paths": paths, **options})

    clear = layout("all/ada/1.jpg", "all/bob/1.jpg", "all/.DS_Store").json()
    (reading,) = clear["readings"]
    assert (clear["question"], reading["person_level"], reading["people"]) == (None, 2, ["ada", "bob"])
    assert [file["person"] or file["code"] for file in reading["files"]] == ["ada", "bob", "clutter"]

    badges = "Staff/Ada Lovelace.jpg", "Staff/Bob Ray.jpg"
    unclear = layout(*badges).json()
    assert "'Staff' may be one person" in unclear["question"]
    assert [each["people"] for each in unclear["readings"]] == [["Ada Lovelace", "Bob Ray"], ["Staff"]]
    for options, reading in zip(
        [{"names_from_files": True}, {"person_level": 1}], unclear["readings"], strict=True
    ):
        assert layout(*badges, **options).json() == {"question": None, "readings": [reading]}

    assert layout(*["a/1.jpg"] * 50_001).status_code == 422
