import pytest

from volterrafaces.datasets.folders import sort_out

ADA, UNNAMED, UNCLEAR = "Ada Lovelace", "unnamed", "unclear_name"


def all_of(who, *files):
    return dict.fromkeys(files, who)


def themselves(*stems):
    return {f"{stem}.jpg": stem for stem in stems}


FOLDERS = {
    "copies": all_of(
        ADA, "Ada Lovelace.jpg", "Ada Lovelace (2).JPG", "Ada Lovelace(3).png", "Ada Lovelace - Copy.jpg",
        "Ada Lovelace copy 2.jpg", "Ada Lovelace - Copy (2).jpg", "Ada Lovelace 2.jpg",
        "Ada Lovelace.jpg.jpg",
    ),
    "spellings": all_of(ADA, "Ada Lovelace", "ada_lovelace.jpg", "ada-lovelace.jpg", " ADA  LOVELACE .jpg"),
    "views": all_of(ADA, "Ada Lovelace - front.jpg", "Ada_Lovelace_left_2.jpg", "old/Ada Lovelace.jpg"),
    "LFW": all_of(ADA, "Ada_Lovelace_0001.jpg", "Ada_Lovelace_0002.jpg") | {"Bob_Ray_0007.jpg": "Bob Ray"},
    "first names": all_of("ada", "ada_1.jpg", "ada_2.jpg") | all_of("bob", "bob1.jpg", "bob2.jpg"),
    "odd names": themselves("J. R. Smith", "O'Neil, Pat", "Jean-Luc Picard", "Henry VIII", "山田"),
    "decomposed": all_of("Zo\u00eb", "Zoe\u0308.jpg", "Zo\u00eb (2).jpg"),
    "members": themselves("10234", "10235", "2024-001", "2024-002", "E001", "E002", "EMP-01", "EMP-02", "7"),
    "members' photos": all_of("10234", "10234_1.jpg", "10234_2.jpg") | all_of("10235", "10235 (1).jpg"),
    "roles": themselves("Student 1", "Student 2", "member01", "member02", "s1", "s2", "person1", "person2"),
    "namesakes": themselves("John Smith 10234", "John Smith 20456", "001 John Smith", "002 John Smith"),
    "namesakes by number": all_of(UNCLEAR, "John Smith 417.jpg", "John Smith 862.jpg"),
    "a namesake": {"John Smith.jpg": "John Smith", "John Smith 417.jpg": UNCLEAR},
    "namesakes by folder": all_of(UNCLEAR, "7A/John Smith.jpg", "7B/John Smith.jpg") | {"7A/Ada.jpg": "Ada"},
    "namesakes by year": all_of(UNCLEAR, "John Smith 1984.jpg", "John Smith 2019-05-17.jpg"),
    "one series": all_of(UNCLEAR, "acme_001.jpg", "acme_002.jpg"),
    "renamed together": all_of(UNCLEAR, "Acme (1).jpg", "Acme (2).jpg") | all_of(UNNAMED, "Staff (1).jpg"),
    "class lists": all_of(UNCLEAR, "7A_01.jpg", "7A_02.jpg", "7B_01.jpg", "7B_02.jpg"),
    "cameras": all_of(
        UNNAMED, "IMG_0001.jpg", "IMG_E0001.HEIC", "DSC01234.JPG", "_DSC0001.jpg", "P1010001.jpg",
        "PXL_20240115_101500123.jpg", "20240115_101500.jpg", "IMG-20240115-WA0001.jpg", "image (3).png",
        "WhatsApp Image 2024-01-15 at 10.15.00.jpeg", "Screenshot from 2024-01-15.png", "front.jpg",
        "3f2504e0-4f89-11d3-9a0c-0305e82c3301.jpg", "d41d8cd98f00b204e9800998ecf8427e.jpg", "photo.jpg",
    ),
    "a counter among names": themselves("Ada", "Bob") | {"1.jpg": UNNAMED},
    "other files": {"list.csv": "not_an_image", "._Ada.jpg": "clutter", "Thumbs.db": "clutter"},
}  # fmt: skip


@pytest.mark.parametrize("folder", FOLDERS.values(), ids=FOLDERS)
def test_names_from_files_neither_merge_nor_invent_people(folder):
    entries = sort_out(folder, names_from_files=True)
    assert {entry.path: entry.person or entry.skipped for entry in entries} == folder
