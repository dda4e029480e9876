"""`sort`, and choosing a face for `enroll`."""

import json

import pytest

from scripts.harness.api_client import Collection, ok
from scripts.harness.data import orl_photo
from scripts.harness.networks import network_files
from scripts.harness.servers import Server


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("sort"), "--no-trainer", models_dir=network_files()) as running:
        yield running


def run(service, *arguments, status=0):
    result = service.run(*map(str, arguments), "--url", service.url)
    assert result.returncode == status, result.stderr
    return result


def write(folder, files):
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)


def test_an_untidy_library_is_grouped_and_a_second_run_adds_only_what_is_new(service, tmp_path):
    photos = {"2019/été 1.png": orl_photo((5, 1), (22, 1)), "b.png": orl_photo((5, 2))}
    others = {
        "copy.png": photos["b.png"],
        ".trash/c.png": orl_photo((5, 4)),
        "film.mp4": b"",
        "README": b"hi",
    }
    write(tmp_path, photos | others | {"broken.jpg": b"text"})
    first = run(service, "sort", tmp_path, "-c", "family", "--jobs", 1, "--json", status=3)
    reply = json.loads(first.stdout)
    assert (reply["added"], [each["filename"] for each in reply["refused"]]) == (3, ["broken.jpg"])
    assert {face["reference"] for face in reply["groups"][0]["faces"]} == set(photos)

    family = Collection(service.http, "family")
    ok(family.post("/unsorted/assign", json={"face_ids": reply["groups"][0]["face_ids"], "subject": "Ada"}))
    write(tmp_path, {"broken.jpg": orl_photo((5, 3)), "new.png": orl_photo((5, 5))})
    second = run(service, "sort", tmp_path, "-c", "family").stdout
    assert second.splitlines()[1].split()[:2] == ["2", "Ada"]
    assert "Added 2 faces" in second
    assert "1 group and 1 single face" in second


def test_one_photo_gives_a_face_to_each_of_two_people(service, tmp_path):
    pair = Collection.create(service.http, framing="photos")
    write(tmp_path, {"both.png": orl_photo((5, 1), (22, 1)), "people/Cy/1.png": orl_photo((7, 1))})
    for name, box in (("Ada", "40,40,184,224"), ("Bob", "304,40,184,224")):
        run(service, "enroll", tmp_path / "both.png", "-c", pair.name, "--subject", name, "--box", box)
    run(service, "enroll", tmp_path / "people", "-c", pair.name, "--references")
    ada, bob, cy = pair.items("/faces")
    assert ada["box"]["x"] < 264 < bob["box"]["x"]
    assert (ada["reference"], cy["reference"]) == (None, "Cy/1.png")
    assert "--subject" in run(service, "enroll", tmp_path, "--box", "1,1,9,9", status=2).stderr
