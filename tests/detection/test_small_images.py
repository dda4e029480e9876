import numpy as np
import pytest
from PIL import Image, ImageDraw

from scripts.harness.data import orl_pixels
from scripts.harness.people import crops, images_of, scored_people
from tests.imaging.scenes import holds, scene
from tests.needs import shared
from volterrafaces import Recognizer
from volterrafaces.errors import InvalidError
from volterrafaces.imaging.resample import fit_within, resize


def logos():
    for colour, ground in (("red", "white"), ("white", "navy"), ("black", "orange")):
        for shape in ("ellipse", "rectangle", "rounded_rectangle"):
            image = Image.new("RGB", (96, 96), ground)
            getattr(ImageDraw.Draw(image), shape)((10, 10, 86, 86), fill=colour)
            ImageDraw.Draw(image).text((48, 48), "ACME", ground, font_size=24, anchor="mm")
            yield image


def test_a_small_portrait_with_a_margin_is_aligned_and_its_box_stays_inside(faces_in):
    faces = [faces_in(orl_pixels(person, 2)) for person in range(1, 41)]
    for (face,) in faces:
        box = face.box
        assert 0 <= box.x < box.x + box.width <= 92 and 0 <= box.y < box.y + box.height <= 112
    assert sum(face.image.alignment is not None for (face,) in faces) >= 39


@pytest.mark.parametrize("side", [32, 64, 128])
def test_an_image_that_is_itself_a_face_is_taken_whole(faces_in, side):
    for person in range(1, 11):
        crop = resize(np.ascontiguousarray(orl_pixels(person, 1)[34:100, 13:79]), side, side)
        (face,) = faces_in(crop)
        assert face.image.alignment is None and np.array_equal(face.image.pixels, crop)


def test_crops_in_harsh_light_are_taken_whole(faces_in):
    shared("crops/YaleB_32x32.mat")
    people = scored_people(crops("YaleB_32x32.mat"))
    taken = [len(faces_in(image)) for image in images_of(people, people)[::3]]
    assert np.mean(taken) > 0.99


def test_the_face_of_a_shrunken_snapshot_is_found(faces_in):
    (face,) = faces_in(fit_within(scene(400, 300, [(3, 220, 60, 138)]), 128))
    assert face.image.alignment and holds(face.box, 92, 50) and face.box.width < 50


def test_a_logo_has_no_face(faces_in):
    assert [faces_in(logo) for logo in logos()] == [[]] * 9


def test_a_motorbike_is_not_enrolled(models_dir):
    with pytest.raises(InvalidError):
        Recognizer(models_dir=models_dir).enroll("Ada", shared("scenes/faceless/209227.jpg"))
