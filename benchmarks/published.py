"""The error rates, in percent, that the Volterrafaces paper prints in its Table 2, by training size."""

_YALE_A_SIZES = (2, 3, 4, 5, 6, 7, 8, 9)
_SIZES = (2, 3, 4, 5, 10, 20, 30, 40)


def _row(sizes: tuple[int, ...], *errors: float) -> dict[int, float]:
    return dict(zip(sizes, errors, strict=True))


LINEAR = {
    "Yale A": _row(_YALE_A_SIZES, 15.70, 12.33, 9.47, 6.11, 5.78, 3.96, 2.61, 1.43),
    "Extended Yale B": _row(_SIZES, 26.23, 18.23, 9.33, 6.35, 2.67, 0.90, 0.42, 0.34),
    "PIE (JPEG)": _row(_SIZES, 43.0, 36.30, 23.98, 20.26, 10.24, 4.94, 2.85, 2.37),
}
QUADRATIC = {
    "Yale A": _row(_YALE_A_SIZES, 22.15, 13.36, 15.78, 10.19, 10.04, 9.66, 9.49, 8.74),
    "Extended Yale B": _row(_SIZES, 40.81, 20.47, 14.42, 13.0, 3.98, 1.27, 0.58, 0.43),
    "PIE (JPEG)": _row(_SIZES, 50.48, 39.66, 32.67, 25.29, 11.94, 5.45, 4.60, 3.04),
}
PIE_BASELINES = {
    "eigenfaces": _row((5, 10, 20), 69.9, 55.7, 38.1),
    "fisherfaces": _row((5, 10, 20), 31.5, 22.4, 15.4),
    "laplacianfaces": _row((5, 10, 20), 30.8, 21.1, 14.1),
}
