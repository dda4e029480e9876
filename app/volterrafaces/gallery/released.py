"""Reading a calibration that release 0.1.0 stored, so that its models answer without a new training."""

import math
from dataclasses import replace

import numpy as np

from volterrafaces.core.tails import Tail, deviate
from volterrafaces.engines.base import Arrays, Model
from volterrafaces.gallery.calibration import Calibration, through, usual_level
from volterrafaces.gallery.scores import REFERENCE_RATE
from volterrafaces.gallery.shipped import starter_calibration

# 0.1.0 kept the lead over four rivals that a match needed, as a multiple of this, by the gallery's size.
_LEADS = {10: 2.51, 20: 2.18, 50: 1.89, 150: 1.66, 1000: 1.43, 10000: 1.23}


def converted(arrays: Arrays, model: Model, subjects: int) -> Calibration:
    """The same demands at the reference rate, for a model that was trained on this many subjects."""
    old, shipped = {name: array.item() for name, array in arrays.items()}, starter_calibration(model)
    subjects, standard = max(subjects, min(_LEADS)), Tail(0, 1, shipped.crowd.bend)
    lead = old["spread"] * np.interp(math.log(subjects), np.log(list(_LEADS)), list(_LEADS.values()))
    spread = float(lead) / (
        standard.level(deviate(REFERENCE_RATE / subjects)) - usual_level(standard, subjects)
    )
    crowd = through(old["floor"], replace(standard, spread=spread), subjects)
    pairs = replace(crowd, median=crowd.median + old["level"] - crowd.level(deviate(REFERENCE_RATE)))
    return Calibration(old["power"], old["lift"], shipped.follow, pairs, crowd)
