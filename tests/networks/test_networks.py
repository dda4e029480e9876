import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from scripts.harness.data import orl_pixels
from scripts.harness.networks import network_files, networks
from volterrafaces.errors import ConflictError
from volterrafaces.networks import files
from volterrafaces.networks.files import SFACE, YUNET, missing_files, models_folder
from volterrafaces.networks.loading import find_networks, require_networks
from volterrafaces.networks.runtime import Runner, read_network, reading_pixels


def chip(person, shot):
    return np.dstack([np.pad(orl_pixels(person, shot), ((0, 0), (10, 10)))] * 3)


def test_the_folder_is_the_given_one_then_the_setting_then_the_data_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("VOLTERRA_DATA_DIR", str(tmp_path))
    assert models_folder() == tmp_path / "models"
    monkeypatch.setenv("VOLTERRA_MODELS_DIR", str(tmp_path / "set"))
    assert models_folder() == tmp_path / "set"
    assert models_folder(tmp_path / "given") == tmp_path / "given"


def test_files_are_noticed_as_they_arrive_and_a_damaged_one_does_not_count(tmp_path):
    with pytest.raises(ConflictError, match=f"VOLTERRA_MODELS_DIR={tmp_path} .*volterrafaces models pull"):
        require_networks(tmp_path)
    (tmp_path / SFACE.name).symlink_to(network_files() / SFACE.name)
    (tmp_path / YUNET.name).write_bytes(bytes(YUNET.size))
    assert (find_networks(tmp_path), missing_files(tmp_path)) == (None, [YUNET.name])
    (tmp_path / YUNET.name).unlink()
    (tmp_path / YUNET.name).symlink_to(network_files() / YUNET.name)
    assert find_networks(tmp_path)


def test_the_installations_copy_comes_second(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "INSTALLED_FOLDER", network_files())
    (tmp_path / YUNET.name).symlink_to(network_files() / YUNET.name)
    assert (YUNET.find(tmp_path).parent, SFACE.find(tmp_path).parent) == (tmp_path, network_files())


def test_sface_tells_people_apart_and_threads_get_the_same_numbers():
    chips = [chip(person, shot) for person in (1, 2, 3, 4) for shot in (1, 3)]
    with ThreadPoolExecutor(4) as pool:
        vectors = np.array(list(pool.map(networks().sface.embed, chips)))
    assert np.array_equal(vectors, [networks().sface.embed(each) for each in chips])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    assert (vectors[::2] @ vectors[1::2].T).argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_integers_give_the_float_networks_embeddings():
    floats = Runner(lambda: reading_pixels(read_network(network_files() / SFACE.name)))
    for person in range(1, 9):
        ours, exact = networks().sface.embed(chip(person, 1)), floats(chip(person, 1))
        assert np.linalg.norm(ours - exact) < 0.12 * np.linalg.norm(exact)


@pytest.mark.parametrize(("top", "left"), [(10, 20), (130, 301)])
def test_yunet_finds_a_face_in_an_image_of_any_size(top, left):
    cells = networks().yunet.scan(np.pad(orl_pixels(3, 1), ((top, 15), (left, 15))), 0.8)
    assert abs(cells.centres - complex(left + 46, top + 62)).max() < 12


def test_the_runtime_loads_late_and_never_loads_its_usage_reporter():
    program = f"""
import sys, numpy
from volterrafaces.networks.loading import find_networks
found = find_networks({str(network_files())!r})
assert "openvino" not in sys.modules
found.sface.embed(numpy.zeros((112, 112, 3), "u1"))
print([name for name in sys.modules if "telemetry" in name])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
