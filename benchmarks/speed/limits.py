"""What one core can do at best, beside what an identify of a crop asks of it."""

import numpy as np

from benchmarks.speed.measuring import duration, each
from scripts.harness.tables import markdown_table
from volterrafaces.engines.registry import create_engine

# A line-up at PIE's 30 faces a person, and the sign bits of 20,000 subjects.
SHORTLIST_FACES, SUBJECTS = 300, 20_000


def _best(function):
    return min(each(lambda _: function(), range(20))[1])


def _read_rate(megabytes):
    matrix, vector = np.ones((megabytes << 8, 1024), np.float32), np.ones(1024, np.float32)
    return matrix.nbytes / _best(lambda: matrix @ vector)


def run(peers):
    square = np.ones((1024, 1024), np.float32)
    products, cached, memory = 1024**3 / _best(lambda: square @ square), _read_rate(4), _read_rate(512)
    model = create_engine("volterra", {}, "crops").starter()
    vector = model.vector_bytes
    scales = zip(model.geometry.scales, model.masks, strict=True)
    convolving = sum(scale.side**2 * masks[0, 0].size for scale, masks in scales)
    bases = sum(basis.size for basis in model.bases)
    steps = {
        "Convolve": (convolving, sum(masks.nbytes for masks in model.masks)),
        "Project": (2 * bases, 4 * bases),
        f"Vote on {SHORTLIST_FACES} faces": (2 * SHORTLIST_FACES * vector, SHORTLIST_FACES * vector),
        f"Scan the bits of {SUBJECTS:,} subjects": (SUBJECTS * vector // 64, SUBJECTS * vector // 8),
    }
    rows = [
        [
            name,
            f"{count / 1e6:.1f}",
            f"{size / 1e6:.1f}",
            *map(duration, (count / products, size / cached, size / memory)),
        ]
        for name, (count, size) in steps.items()
    ]
    header = ["Step", "Million products", "MB read", "At peak arithmetic", "From cache", "From memory"]
    peaks = (
        f"One core does {products / 1e9:.0f} billion float32 products a second, and reads "
        f"{cached / 1e9:.0f} GB/s from its last cache or {memory / 1e9:.0f} GB/s from memory."
    )
    return f"{peaks}\n\n{markdown_table(header, rows)}", []
