"""Reading a calibration that release 0.1.0 stored, so that its models answer without a new training."""

import math
from dataclasses import replace

import numpy as np

from volterrafaces.core.tails import Tail, deviate, signed_power
from volterrafaces.engines.base import Arrays, Model
from volterrafaces.gallery.calibration import Calibration, through, usual_level
from volterrafaces.gallery.scores import REFERENCE_RATE
from volterrafaces.gallery.shipped import starter_calibration

# 0.1.0 kept the lead over four rivals that a match needed, as a multiple of this, by the gallery's size.
_LEADS = {10: 2.51, 20: 2.18, 50: 1.89, 150: 1.66, 1000: 1.43, 10000: 1.23}
# About what is left of good faces' evidence, now that poor patches are discounted.
_DISCOUNTED = 0.93


def converted(arrays: Arrays, model: Model, subjects: int) -> Calibration:
    """The same demands at the reference rate, for a model that was trained on this many subjects."""
    old, shipped = {name: array.item() for name, array in arrays.items()}, starter_calibration(model)
    subjects, standard = max(subjects, 2), Tail(0, 1, shipped.crowd.bend)
    lead = old["spread"] * np.interp(math.log(subjects), np.log(list(_LEADS)), list(_LEADS.values()))
    levels = np.array([old["floor"], old["floor"] + lead, old["level"]])
    floor, needed, alone = (_DISCOUNTED * signed_power(levels, shipped.power / old["power"])).tolist()
    spreads = standard.level(deviate(REFERENCE_RATE / subjects)) - usual_level(standard, subjects)
    crowd = through(floor, replace(standard, spread=(needed - floor) / spreads), subjects)
    median = shipped.pairs.median + alone - shipped.pairs.level(deviate(REFERENCE_RATE))
    pairs = replace(shipped.pairs, median=min(median, shipped.pairs.median))
    # For a small gallery 0.1.0 mostly guessed, and more warily than is needed now.
    is_wary = needed > shipped.crowd.level(deviate(REFERENCE_RATE / subjects))
    return replace(shipped, pairs=pairs, crowd=shipped.crowd if is_wary else crowd)
