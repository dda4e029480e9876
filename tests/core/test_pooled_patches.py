import numpy as np
import pytest

from volterrafaces.core.design import responses
from volterrafaces.core.embedding import DIMENSIONS, UNIT, discount, embed, soft_votes
from volterrafaces.core.kernels import aligned
from volterrafaces.core.pooling import Level, Scale, _pooled_rows
from volterrafaces.core.subspace import basis, factor, measure
from volterrafaces.core.voting import unit_length

SCALE = Scale(32, 24, 8, 4, (Level(8, 4, 2), Level(4, 2, 2)))


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def masks(random):
    found = random.normal(size=(4, 3, 4, 5, 5)).astype(np.float32)
    return found - found.mean(axis=(3, 4), keepdims=True)


def test_the_compiled_convolution_is_the_design_matrix_times_the_kernel(random):
    halves = SCALE.halves(random.integers(0, 256, (2, 32, 32), np.uint8))
    kernels = random.normal(size=(12, 25, 4)).astype(np.float32)
    masks = SCALE.layout.kernel.first_order(kernels).reshape(4, 3, 4, 5, 5).copy()
    tiles = responses(halves, kernels, SCALE.layout).reshape(4, 4, 3, 8, 8, 4)
    expected = tiles.transpose(0, 1, 3, 5, 2, 4).reshape(4, 32, 96)
    unpooled = _pooled_rows(halves, masks, np.eye(32, dtype=np.float32))
    np.testing.assert_allclose(unpooled[..., :96], np.maximum(expected, 0), atol=1e-4)
    np.testing.assert_allclose(unpooled[..., 96:], np.maximum(-expected, 0), atol=1e-4)


def test_a_mirrored_face_is_its_halves_swapped(random, masks):
    image = random.integers(0, 256, (32, 32), np.uint8)
    for level in SCALE.features(SCALE.halves(np.stack([image, image[:, ::-1]])), masks):
        np.testing.assert_array_equal(level[:, [0, 1]], level[:, [3, 2]])


def test_features_ignore_brightness_and_contrast(random, masks):
    halves = SCALE.halves(random.integers(0, 256, (1, 32, 32), np.uint8))
    for plain, dim in zip(SCALE.features(halves, masks), SCALE.features(halves / 4 + 1, masks), strict=True):
        np.testing.assert_allclose(plain, dim, atol=0.02)


def test_a_patch_sees_only_its_own_part_of_the_face(random, masks):
    scale = Scale(32, 24, 8, 4, (Level(32, 4, 4),))
    images = random.integers(0, 256, (1, 32, 32), np.uint8).repeat(2, axis=0)
    images[1, -2:, -2:] = 0
    (patches,) = scale.features(scale.halves(images), masks)
    changed = scale.levels[0].boxes()[(patches[:, :2] != patches[:, 2:]).any(axis=-1)]
    assert changed[:, :2].min() >= 0.5
    assert (changed[:, :2] + changed[:, 2:]).max(axis=0).tolist() == [1, 1]


def test_a_code_is_the_projection_at_unit_length(random):
    features, means, bases = (
        random.normal(size=shape).astype(np.float32) for shape in [(3, 4, 90), (3, 90), (3, DIMENSIONS, 90)]
    )
    codes = np.zeros((2, 4, 2, DIMENSIONS), np.int8)
    embed(features, means, bases, codes, np.zeros((2, 4, 2), np.float32), 1)
    expected = unit_length((features - means[:, None]) @ bases.swapaxes(1, 2)).reshape(3, 2, 2, -1)
    np.testing.assert_allclose(codes[:, 1:], UNIT * expected.swapaxes(0, 1), atol=0.51)
    assert not codes[:, 0].any()


def test_a_poor_patch_loses_its_flaw_and_a_good_one_nothing():
    flaws, usual = np.eye(DIMENSIONS, dtype=np.float32)[None, :2], np.ones(1, np.float32)
    codes = np.zeros((2, 1, 2, DIMENSIONS), np.int8)
    codes[..., 2:4] = 120
    codes[0, 0, 1, :3] = 120, 0, 0
    expected = codes.copy()
    discount(codes, np.array([[[1, 1]], [[1.1, 2.3]]], np.float32), flaws, usual)
    expected[0, 0, 1, 0], expected[1, 0, 1, 2:4] = 0, 30
    np.testing.assert_array_equal(codes, expected)


@pytest.mark.parametrize("mirror", [False, True])
def test_a_vote_averages_the_nearest_and_the_mean_patch(random, mirror):
    codes = np.rint(UNIT * unit_length(random.normal(0.7, 1, (8, 3, 2, DIMENSIONS)))).astype(np.int8)
    probes, owned = codes[:2] / UNIT, [[7, 2, 4, 3, 6], [5]]
    votes = soft_votes(codes[:2], codes[np.concatenate(owned)], np.array([0, 5, 6]), mirror)
    for subject, rows in enumerate(owned):
        own = codes[rows] / UNIT
        own = np.concatenate([own, own[:, :, ::-1]]) if mirror else own
        nearest = np.einsum("mphd,nphd->mnph", probes, own).max(axis=1)
        total = own.sum(axis=0)
        mean = np.einsum(
            "mphd,phd->mph", probes, total / np.linalg.norm(total, axis=-1, keepdims=True).clip(1)
        )
        np.testing.assert_allclose(votes[:, subject], ((nearest + mean) / 2).reshape(2, 6) ** 2, atol=1e-4)


def test_the_basis_prefers_what_tells_subjects_apart_to_what_varies_most(random):
    labels = np.repeat(np.arange(100), 8)
    features = random.normal(size=(800, 80))
    features[:, 0] *= 20
    features[:, 1] += 5 * random.normal(size=100)[labels]
    best = unit_length(basis(measure(features, labels), 0.01)[0])
    assert best[1] > 0.9


def test_a_low_rank_covariance_is_factored_exactly(random):
    rows = random.normal(size=(3, 10))
    found, rest = factor(rows.T @ rows + 0.5 * np.eye(10), 3)
    np.testing.assert_allclose(found.T @ found, rows.T @ rows, atol=1e-9)
    assert rest == pytest.approx(0.5)


def test_alignment_undoes_a_turn(random):
    reference = np.linalg.qr(random.normal(size=(25, 4)))[0]
    turn = np.linalg.qr(random.normal(size=(4, 4)))[0]
    np.testing.assert_allclose(aligned(reference @ turn, reference, np.eye(25)), reference / 2, atol=1e-9)
