"""How often the `miscalibrated` warning is raised, and how often calibration's intervals and bands hold the truth."""

import argparse
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from scipy import special

from benchmarks.harness import print_table
from tenfold.metrics import warm
from tests.metrics.made_up import ask

METRICS = ["calibration_slope", "calibration_intercept", "observed_expected"]
EVENTS = {"common": -0.8, "rare": -4.2}
"""The mean log odds: about 34% and 2.5% of rows are positive."""
DESIGNS = ("plain", "groups of 5", "20 groups", "weights")
THRESHOLDS = {"common": (0.1, 0.3, 0.6), "rare": (0.01, 0.03, 0.1)}


def draw(rng: np.random.Generator, rows: int, events: str, design: str, slope: float) -> dict[str, Any]:
    """Outcomes in a group are tied by a Gaussian copula, which leaves each row's own probability as it is."""
    groups = np.arange(rows) // {"groups of 5": 5, "20 groups": rows // 20}.get(design, 1)

    def shared_in_part() -> np.ndarray:
        return 0.55 * rng.normal(size=groups[-1] + 1)[groups] + (1 - 0.55**2) ** 0.5 * rng.normal(size=rows)

    spread = shared_in_part()
    truth = special.ndtr(shared_in_part()) < special.expit(EVENTS[events] + spread)
    body = {"y_true": truth.astype(int), "y_score": special.expit(EVENTS[events] + spread / slope), "labels": [0, 1]}
    if design == "weights":
        return body | {"weights": rng.lognormal(0, 0.7, rows)}
    return body if design == "plain" else body | {"groups": groups}


def outcomes(rows: int, events: str, design: str, slope: float, rounds: int, seed: int) -> Iterator[list[float]]:
    """For each sample: whether it is warned of, and whether each metric, the error and each band hold the truth."""
    rng, centre = np.random.default_rng([seed, rows, int(100 * slope), *(events + design).encode()]), EVENTS[events]
    spread = special.ndtri((np.arange(20_000) + 0.5) / 20_000)
    real, said = special.expit(centre + spread), special.expit(centre + spread / slope)
    shifts = np.linspace(-3, 3, 301)
    intercept = np.interp(real.mean(), special.expit(special.logit(said) + shifts[:, None]).mean(axis=1), shifts)
    truths = [slope, intercept, real.mean() / said.mean(), np.abs(real - said).mean()]
    benefits = [np.mean((said >= t) * (real - (1 - real) * t / (1 - t))) for t in THRESHOLDS[events]]
    for _ in range(rounds):
        result = ask("classification", **draw(rng, rows, events, design, slope), metrics=METRICS, curve_points=10)
        smooth, decision = result.curves.calibration.smooth, result.curves.decision
        estimates = [*result.metrics.values(), smooth.error]
        curve = special.expit(centre + (special.logit(smooth.predicted) - centre) * slope)
        places = [decision.thresholds.index(t) for t in THRESHOLDS[events]]
        yield [
            any(each.code == "miscalibrated" for each in result.warnings),
            *(np.nan if e.value is None else e.lower <= t <= e.upper for e, t in zip(estimates, truths, strict=True)),
            np.mean((smooth.lower <= curve) & (curve <= smooth.upper)),
            np.mean((np.take(decision.lower, places) <= benefits) & (benefits <= np.take(decision.upper, places))),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    given, table = parser.parse_args(), []
    warm()
    for slope, events, design, rows in product((1.0, 0.6), EVENTS, DESIGNS, (200, 2_000)):
        shares = np.nanmean(list(outcomes(rows, events, design, slope, given.rounds, given.seed)), axis=0)
        table.append((f"{slope:g}", events, design, f"{rows:,}", *(f"{share:.1%}" for share in shares)))
    held = ("Slope", "Intercept", "O/E", "Error", "Smooth band", "Decision band")
    print_table(("True slope", "Events", "Design", "Rows", "Warned", *held), table)


if __name__ == "__main__":
    main()
