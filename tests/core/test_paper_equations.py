from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest

from volterrafaces.core import design
from volterrafaces.core.design import KernelShape, Layout, design_matrix, responses
from volterrafaces.core.kernels import learn_kernels, scatters
from volterrafaces.core.patches import PatchGrid
from volterrafaces.core.voting import tally

# Uneven, unsorted, and with a subject of one image.
SUBJECTS = np.array([7, 3, 7, 9, 3, 7, 7, 1, 9, 7])


def noise(*shape, seed=0):
    return np.random.default_rng(seed).random(shape)


def test_the_first_order_matrix_is_figure_1():
    letters = np.arange(ord("a"), ord("z"), dtype=float).reshape(1, 5, 5)
    rows = ["".join(chr(int(code)) for code in row) for row in design_matrix(letters, KernelShape(3))[0]]
    assert " ".join(rows) == (
        "afkbglchm bglchmdin chmdinejo fkpglqhmr glqhmrins hmrinsjot kpulqvmrw lqvmrwnsx mrwnsxoty"
    )


@pytest.mark.parametrize(("size", "order", "terms"), [(3, 1, 9), (3, 2, 54), (5, 2, 350), (3, 3, 219)])
def test_only_unique_products_get_a_column(size, order, terms):
    kernel = KernelShape(size, order)
    row = design_matrix(noise(1, size, size), kernel)[0, 0]
    assert len(row) == len(set(row)) == kernel.terms == terms


def test_the_matrix_product_is_the_convolution_of_equation_11():
    image, first, second = noise(6, 7), noise(3, 3, seed=1), noise(3, 3, 3, 3, seed=2)
    offsets = [(dy, dx) for dx in (-1, 0, 1) for dy in (-1, 0, 1)]
    direct = np.zeros((4, 5))
    for y, x in product(range(1, 5), range(1, 6)):
        for q in offsets:
            direct[y - 1, x - 1] += first[q] * image[y - q[0], x - q[1]]
            for r in offsets:
                direct[y - 1, x - 1] += second[q + r] * image[y - q[0], x - q[1]] * image[y - r[0], x - r[1]]
    flipped = offsets[::-1]
    quadratic = [
        second[q + r] + (second[r + q] if q != r else 0) for i, q in enumerate(flipped) for r in flipped[i:]
    ]
    kernel = np.array(quadratic + [first[q] for q in flipped])
    np.testing.assert_allclose(design_matrix(image[None], KernelShape(3, 2))[0] @ kernel, direct.ravel())


@pytest.mark.parametrize("block", [1, 5000, design.BLOCK])
@pytest.mark.parametrize("kernel", [KernelShape(3), KernelShape(3, 2), KernelShape(5, centred=True)])
def test_the_closed_form_is_the_sum_over_pairs(kernel, block, monkeypatch):
    monkeypatch.setattr(design, "BLOCK", block)
    windows = noise(10, 7, 7)
    matrices = design_matrix(windows, kernel)
    within, between = np.zeros((2, kernel.terms, kernel.terms))
    for i, j in product(range(10), repeat=2):
        difference = matrices[i] - matrices[j]
        (within if SUBJECTS[i] == SUBJECTS[j] else between)[:] += difference.T @ difference
    found = scatters(windows, SUBJECTS, kernel)
    np.testing.assert_allclose(found.within, within, atol=1e-9)
    np.testing.assert_allclose(found.between, between, atol=1e-9)


def test_the_kernel_minimises_the_goodness_ratio_of_equation_6():
    images, layout = noise(10, 8, 8), Layout(PatchGrid(8, 8, 8, 8), KernelShape(3))
    same = SUBJECTS[:, None] == SUBJECTS

    def goodness(kernel):
        faces = responses(images, kernel, layout).reshape(10, -1)
        distances = ((faces[:, None] - faces) ** 2).sum(axis=-1)
        return distances[same].sum() / distances[~same].sum()

    best = learn_kernels(images, SUBJECTS, layout)
    steps = (
        np.random.default_rng(1).normal(size=(40, *best.shape))
        * np.geomspace(0.01, 10, 40)[:, None, None, None]
    )
    assert goodness(best) < min(goodness(best + step) for step in steps)


@pytest.mark.parametrize(
    ("border", "corner", "inner", "pixels"),
    [("reflect", 9, 9, 16), ("zero", 4, 9, 16), ("patch", 4, 4, 16), ("valid", 9, 9, 4)],
)
def test_borders(border, corner, inner, pixels):
    layout = Layout(PatchGrid(8, 8, 4, 4), KernelShape(3), border)
    sums = responses(np.ones((1, 8, 8)), np.ones((4, 9, 1)), layout)[0, :, :, 0]
    assert (sums[0, 0], sums[3, 0], sums.shape[1]) == (corner, inner, pixels)


def test_patches_reach_the_edge_of_any_image():
    grid = PatchGrid(8, 11, 4, 4)
    assert grid.corners().tolist() == [[0, 0], [0, 4], [0, 7], [4, 0], [4, 4], [4, 7]]
    np.testing.assert_allclose(grid.boxes()[-1], [7 / 11, 0.5, 4 / 11, 0.5])


def test_flat_images_give_finite_kernels():
    layout = Layout(PatchGrid(8, 8, 4, 4), KernelShape(3, 2))
    assert np.isfinite(learn_kernels(np.ones((10, 8, 8)), SUBJECTS, layout, count=2)).all()


def test_another_map_gives_the_same_kernels():
    images, layout = noise(10, 8, 8), Layout(PatchGrid(8, 8, 4, 2), KernelShape(3))
    with ThreadPoolExecutor(2) as pool:
        pooled = learn_kernels(images, SUBJECTS, layout, map=pool.map)
    np.testing.assert_array_equal(pooled, learn_kernels(images, SUBJECTS, layout))


def test_a_tie_goes_to_a_run_off():
    # Subjects 0 and 1 win two patches each, and the patch that chose subject 2 prefers 1 to 0.
    distances = np.array([[[0, 1, 2], [0, 1, 2], [1, 0, 2], [1, 0, 2], [2, 1, 0]]], float)
    shares = tally(distances)[0]
    assert shares.argsort().tolist() == [2, 0, 1]
    assert np.floor(shares * 5 + 1e-6).tolist() == [2, 2, 1]
