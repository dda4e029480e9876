"""A report at the rate in force, with what it means in plain words and what to do next."""

import numpy as np

from volterrafaces.gallery.scores import score_of
from volterrafaces.imaging.types import Framing
from volterrafaces.training.report import Estimate, Report

# Shares of enrolled people's faces that are named.
_GOOD, _FAIR = 0.9, 0.6


def at_rate(report: Report, rate: float, framing: Framing) -> Report:
    """The figures are read off `trade_off`, so a new rate needs no new training."""
    report = report.model_copy(update={"target_false_match_rate": rate, "threshold": score_of(rate)})
    if report.trade_off:
        rates = np.log([point.rate for point in report.trade_off])
        for figure, curve in (("named", "named"), ("false_match_rate", "false_matches")):
            if measured := getattr(report, figure):
                share = np.interp(np.log(rate), rates, [getattr(point, curve) for point in report.trade_off])
                setattr(report, figure, Estimate.of(round(share * measured.samples), measured.samples))
    report.advice = _advice(report, framing)
    report.verdict = f"{_members(report)} {_strangers(report)}" + " Nothing needs doing." * (
        not report.advice
    )
    return report


def _is_leaky(report: Report) -> bool:
    return bool(report.false_match_rate and report.false_match_rate.low > report.target_false_match_rate)


def _members(report: Report) -> str:
    if report.named is None:
        return "Ready to use, but there are too few photos to measure how often enrolled people are named."
    share = report.named.value
    grade = "Good" if share >= _GOOD else "Fair" if share >= _FAIR else "Poor"
    return (
        f"{'Take care' if _is_leaky(report) else grade}: enrolled people were named in {share:.0%} of tests."
    )


def _strangers(report: Report) -> str:
    allowed, found = f"{100 * report.target_false_match_rate:g}%", report.false_match_rate
    if found is None:
        return (
            f"The threshold is set to name {allowed} of strangers, which this gallery is too small to test."
        )
    counted = f"Strangers were named in {round(found.value * found.samples)} of {found.samples:,} tests"
    if _is_leaky(report):
        return f"{counted}, which is more than the {allowed} asked for."
    if found.samples * report.target_false_match_rate < 1:
        return f"{counted}, which are too few to confirm the {allowed} asked for."
    return f"{counted}, in line with the {allowed} asked for."


def _advice(report: Report, framing: Framing) -> str | None:
    falls_short = report.named is not None and report.named.value < _GOOD
    steps = []
    if _is_leaky(report):
        steps.append(
            "Look in the gallery check for wrong labels. If there are none, ask for a stricter rate."
        )
    elif falls_short:
        steps.append(
            "Enroll more photos of each person, taken as the probes will be, and see the gallery check."
        )
    elif report.named is None:
        steps.append("Enroll two or more different photos of each person, and train again.")
    if report.engine == "volterra" and (framing == "photos" or falls_short):
        steps.append(
            "The `hybrid` engine names far more people on everyday photos. Run `volterrafaces models pull`, "
            "then switch the collection to `hybrid`."
        )
    return " ".join(steps) or None
