"""The calibration of a model that no training has measured, from what scripts/build_calibration.py found."""

import math
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from volterrafaces.core.tails import Tail
from volterrafaces.engines.base import Model
from volterrafaces.engines.hybrid.model import HybridModel
from volterrafaces.gallery.calibration import Calibration

SHIPPED_FILE = Path(__file__).with_name("calibrations.json")
# By framing, then "patches" or "network".
SHIPPED = TypeAdapter(dict[str, dict[str, Calibration]])


@cache
def _shipped() -> dict[str, dict[str, Calibration]]:
    return SHIPPED.validate_json(SHIPPED_FILE.read_bytes())


def starter_calibration(model: Model) -> Calibration:
    parts = _shipped()[model.engine.framing]
    if isinstance(model, HybridModel) and model.weight:
        return _mixed(parts["network"], parts["patches"], model.sure_weight)
    return parts["patches"]


def _mixed(network: Calibration, patches: Calibration, weight: float) -> Calibration:
    """For `weight` of the network's cosine and the rest of the patches' plain score."""

    def tail(a: Tail, b: Tail) -> tuple[Tail, float]:
        """The mix's, and the patches' share of its spread."""
        plain = [max(b.level(deviate), 0) ** (1 / patches.power) for deviate in (0, 2, 4)]
        own = [weight * (a.level(deviate) - a.median) for deviate in (2, 4)]
        other = [(1 - weight) * (level - plain[0]) for level in plain[1:]]
        # The two err partly on the same faces: this takes a correlation of a half.
        near, far = (math.sqrt(x**2 + x * y + y**2) for x, y in zip(own, other, strict=True))
        # The tail that rises by `near` at the deviate 2, and by `far` at 4.
        spread = near - far / 4
        mix = Tail(weight * a.median + (1 - weight) * plain[0], spread, (far - 2 * near) / (8 * spread))
        return mix, other[0] ** 2 / (own[0] ** 2 + other[0] ** 2)

    (pairs, _), (crowd, share) = tail(network.pairs, patches.pairs), tail(network.crowd, patches.crowd)

    def between(a: float, b: float) -> float:
        return a + share * (b - a)

    lift = crowd.spread * between(*(part.lift / part.crowd.spread for part in (network, patches)))
    follow, credit = between(network.follow, patches.follow), between(network.credit, patches.credit)
    return Calibration(1.0, lift, follow, credit, pairs, crowd)
