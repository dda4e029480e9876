import io
import zipfile

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.data import orl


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


def test_a_zip_of_badges_is_enrolled_only_once_its_reading_is_chosen(sqlite_server):
    collection = Collection.create(sqlite_server.http)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for person, name in enumerate(["Ada Lovelace", "Bob Ray", "IMG_0001"], 1):
            archive.writestr(f"Staff/{name}.png", orl(person, 1))

    def send(**params):
        return collection.post("/faces/bulk", content=file.getvalue(), params=params)

    assert "names_from_files=true" in refused(send(), 422, "ambiguous_folders")["detail"]
    refused(send(person_level=2), 422, "no_people")
    assert collection.items("/subjects") == []
    results = ok(send(names_from_files=True))["files"]
    assert [(each["status"], each["subject"] or each["code"]) for each in results] == [
        ("enrolled", "Ada Lovelace"),
        ("enrolled", "Bob Ray"),
        ("refused", "unnamed"),
    ]
