from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from scripts.harness.data import encode, orl, orl_pixels
from scripts.harness.networks import network_files
from tests.imaging.scenes import holds, likeness, portrait, scene
from tests.needs import shared
from volterrafaces.detection.builtin import hog
from volterrafaces.detection.faces import BUILTIN, detector_for, find_faces, infer_framing, whole_face
from volterrafaces.imaging.decode import open_photo
from volterrafaces.imaging.resample import to_grey
from volterrafaces.imaging.types import Box


def yunet():
    return detector_for(network_files())


def grid(size, pitch, rows, cols):
    return [(1 + i, 20 + i % cols * pitch, 20 + i // cols * pitch, size) for i in range(rows * cols)]


def assert_all_found(faces, heads):
    assert len(faces) == len(heads)
    for _, left, top, size in heads:
        assert any(holds(face.box, left + size / 2, top + 0.7 * size) for face in faces)


def test_a_crop_is_the_face_as_a_whole():
    (face,) = find_faces(open_photo(orl(1, 1)), "crops")
    assert face.box == Box(0, 0, 92, 112)
    assert face.image.alignment is None
    assert np.array_equal(face.image.pixels, orl_pixels(1, 1))


def test_a_large_crop_is_shrunk():
    (face,) = find_faces(open_photo(encode(np.zeros((1000, 2000), np.uint8), "JPEG")), "crops")
    assert (face.box.width, face.image.pixels.shape) == (2000, (128, 256))


@pytest.mark.parametrize(("side", "framing"), [(128, "crops"), (129, "photos")])
def test_framing_follows_the_longer_side(side, framing):
    assert infer_framing(open_photo(encode(np.zeros((50, side), np.uint8)))) == framing


def test_a_face_comes_with_its_margin_colour_and_landmarks(faces_in):
    colour = (scene(400, 300, [(3, 150, 80, 92)])[..., None] * [1, 0.8, 0.7]).astype(np.uint8)
    (face,) = faces_in(encode(colour))
    assert face.aligned and face.turn == 0 and 0.5 < face.confidence <= 1
    assert face.image.pixels.shape == pytest.approx((2 * face.box.height, 2 * face.box.width, 3), abs=2)
    assert len(face.landmarks) == 5
    assert all(holds(face.box, *point) for point in face.landmarks)


@pytest.mark.parametrize("degrees", [-20, -8, 12, 20])
def test_alignment_undoes_a_tilt(faces_in, degrees):
    tilted = Image.fromarray(portrait()).rotate(degrees, Image.Resampling.BICUBIC, center=(130, 130))
    assert likeness(faces_in(encode(np.asarray(tilted)))[0], faces_in(encode(portrait()))[0]) > 0.95


def test_landmarks_stay_put_in_hard_side_light(faces_in):
    shade = np.interp(np.arange(400), (115, 145), (1, 0.12))
    (lit,), (shaded,) = faces_in(encode(portrait())), faces_in(encode((portrait() * shade).astype(np.uint8)))
    assert abs(np.subtract(lit.landmarks, shaded.landmarks)).max() <= 0.04 * lit.box.width


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_photo_is_set_upright(faces_in, quarters):
    (upright,), (face,) = faces_in(encode(portrait())), faces_in(encode(np.rot90(portrait(), quarters)))
    assert face.turn == 90 * quarters
    assert likeness(face, upright) > 0.97
    nose = np.zeros((300, 400))
    nose[upright.landmarks[4][::-1]] = 1
    y, x = np.argwhere(np.rot90(nose, quarters))[0]
    assert holds(face.box, x, y)
    assert face.landmarks[4] == pytest.approx((x, y), abs=3)


def test_a_12_megapixel_photo_is_answered_in_its_own_pixels(faces_in):
    (small,) = faces_in(encode(portrait()))
    (large,) = faces_in(encode(scene(4000, 3000, [(3, 600, 400, 1380)]), "JPEG"))
    assert np.divide(large.landmarks, 10) == pytest.approx(np.array(small.landmarks), abs=3)
    assert max(large.image.pixels.shape) <= 256
    assert likeness(large, small) > 0.97


def test_a_close_up_that_overflows_the_frame_is_found(faces_in):
    close_up = scene(1000, 1000, [(3, -120, -390, 1240)])
    assert len(faces_in(close_up)) == len(faces_in(close_up, min_face=24)) == 1


@pytest.mark.parametrize("heads", [grid(130, 200, 3, 4), grid(55, 110, 5, 8)], ids=["large", "small"])
def test_every_face_of_a_group_is_found(faces_in, heads):
    assert_all_found(faces_in(encode(scene(900, 640, heads), "JPEG")), heads)


@pytest.mark.parametrize(("gain", "haze"), [(0.08, 0), (0.15, 150)], ids=["dim", "hazy"])
def test_a_group_is_found_at_low_contrast(faces_in, gain, haze):
    heads = grid(130, 200, 3, 4)
    assert_all_found(faces_in(encode((scene(900, 640, heads) * gain + haze).astype(np.uint8))), heads)


def test_a_known_face_is_aligned_without_a_search(faces_in):
    assert likeness(whole_face(open_photo(orl(3, 1))), faces_in(orl(3, 1))[0]) > 0.97
    assert not whole_face(open_photo(encode(np.zeros((1, 1), np.uint8)))).aligned


def test_a_group_that_straddles_the_size_limit_is_found_whole(faces_in):
    heads = [(1, 20, 100, 140), (3, 200, 100, 120), (4, 400, 100, 85), (5, 600, 100, 60)]
    assert_all_found(faces_in(encode(scene(900, 640, heads))), heads)


@pytest.mark.parametrize("shape", [(1, 1), (19, 300), (20, 20), (240, 320), (21, 33_000), (3000, 21)])
@pytest.mark.parametrize("spread", [1, 256], ids=["black", "noise"])
def test_empty_pictures_of_any_shape_have_no_face(faces_in, shape, spread):
    data = encode(np.random.default_rng(0).integers(0, spread, shape, np.uint8), "BMP")
    assert faces_in(data) == []
    assert faces_in(data, min_face=1) == []


def test_threads_get_the_same_answers(faces_in):
    photos = [orl(person, 1) for person in range(1, 25)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(faces_in, photos))
    assert [f[0].image.alignment for f in together] == [faces_in(p)[0].image.alignment for p in photos]


def test_one_face_in_many_formats_is_aligned_alike(faces_in):
    folder = shared("formats/pillow")
    (reference,) = faces_in((folder / "hopper.png").read_bytes())
    for path in folder.glob("hopper*"):
        (face,) = faces_in(path.read_bytes())
        assert likeness(face, reference) > 0.93, path.name


def test_recall_is_no_lower_than_a_full_hog_scan():
    paths = sorted(shared("photos/lfw").glob("*/*"))[::25] + sorted(shared("photos/yale").glob("*/*tlight"))
    ours = theirs = 0
    for path in paths:
        photo = open_photo(path.read_bytes())
        extent = complex(photo.width, photo.height)
        theirs += len(hog.scan(to_grey(photo.pixels()), extent / 2, extent, photo.height / 6))
        ours += len(find_faces(photo, "photos"))
    assert ours >= theirs > 90


def test_small_faces_are_found_across_a_gap_in_size(faces_in):
    heads = [(1, 100, 300, 220)] + [(3 + i, 600 + 200 * i, 400, 70) for i in range(6)]
    assert_all_found(faces_in(encode(scene(2000, 1000, heads), "JPEG")), heads)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_group_is_found(faces_in, quarters):
    group = scene(1920, 1080, [(1 + i, 100 + 220 * i, 400, 100) for i in range(8)])
    assert [face.turn for face in faces_in(encode(np.rot90(group, quarters), "JPEG"))] == [90 * quarters] * 8


def test_min_face_sets_how_small_a_face_is_looked_for(faces_in):
    heads = [(1, 20, 100, 500), (3, 1200, 100, 36)]
    data = encode(scene(2400, 1000, heads))
    assert_all_found(faces_in(data), heads[:1])
    assert_all_found(faces_in(data, min_face=24), heads)
    assert faces_in(data, min_face=1000) == []


@pytest.mark.parametrize("width", [220, 500, 1400])
def test_a_face_of_a_large_jpeg_is_kept_at_full_detail(faces_in, width):
    (face,) = faces_in(encode(scene(4000, 3000, [(3, 1200, 600, width)]), "JPEG"))
    assert max(face.image.pixels.shape) == pytest.approx(min(2 * face.box.width, 256), abs=2)


def test_a_probe_gets_the_detail_that_is_asked_for(faces_in):
    (face,) = faces_in(encode(scene(4000, 3000, [(3, 1200, 600, 400)]), "JPEG"), detail=88)
    assert max(face.image.pixels.shape) >= 2 * 88 - 1


def test_both_detectors_give_a_face_the_same_box_and_landmarks():
    for person in range(1, 41, 4):
        photo = open_photo(scene(400, 300, [(person, 60, 40, 138)]))
        (ours,), (theirs,) = (find_faces(photo, "photos", None, each) for each in (BUILTIN, yunet()))
        assert (ours.detector, theirs.detector) == ("builtin", "yunet")
        assert theirs.box.width == pytest.approx(ours.box.width, rel=0.25)
        assert likeness(ours, theirs) > 0.97


def test_yunet_finds_a_thirtieth_of_the_side_beside_a_large_face():
    heads = [(1, 20, 100, 700), (3, 1100, 100, 82), (5, 1500, 700, 82)]
    assert_all_found(find_faces(open_photo(scene(1920, 1080, heads)), "photos", None, yunet()), heads)


@pytest.mark.parametrize("degrees", [-60, -45, 35, 45, 130])
def test_yunet_finds_and_aligns_a_face_at_any_angle(degrees):
    upright = scene(400, 400, [(3, 130, 110, 138)])
    tilted = Image.fromarray(upright).rotate(degrees, Image.Resampling.BICUBIC, fillcolor=60)
    (one,), (other,) = (find_faces(open_photo(each), "photos", None, yunet()) for each in (upright, tilted))
    assert likeness(one, other) > 0.95


def test_a_given_turn_is_the_only_one_tried(models_dir):
    detector, photo = detector_for(models_dir), open_photo(np.rot90(portrait()))
    assert [len(detector.detect(photo, turn=turn)) for turn in (0, 90)] == [0, 1]


def test_yunet_follows_a_face_that_has_moved_a_little():
    (square,) = yunet().detect(open_photo(portrait()))
    moved = yunet().follow(open_photo(np.roll(portrait(), 20, axis=1)), square)
    assert moved.centre == pytest.approx(square.centre + 20, abs=6)
    assert yunet().follow(open_photo(np.roll(portrait(), 200, axis=1)), square) is None


def test_yunet_finds_a_masked_face():
    masked = portrait().copy()
    masked[140:200, 80:180] = 210
    (face,) = find_faces(open_photo(masked), "photos", None, yunet())
    assert holds(face.box, 130, 130)
