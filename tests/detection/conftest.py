import pytest

from scripts.harness.networks import network_files
from volterrafaces.detection.faces import detector_for, find_faces
from volterrafaces.imaging.decode import open_photo


@pytest.fixture(params=["builtin", "yunet"])
def models_dir(request, tmp_path):
    return network_files() if request.param == "yunet" else tmp_path


@pytest.fixture
def faces_in(models_dir):
    detector = detector_for(models_dir)
    return lambda image, **options: find_faces(open_photo(image), "photos", detector=detector, **options)
