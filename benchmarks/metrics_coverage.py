"""How often the default 95% intervals of `/v1/metrics` hold the truth, and how often paired tests reject a true null.

The truth of each setting is its figure on a million rows. Two models of a comparison are made in the same way, so
they are equally good. The worst of hundreds of noisy rates is mostly noise, so a rate near or past its target is
measured again on five times as many fresh samples, and that second result is the one shown.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from scipy import optimize, special

from benchmarks.harness import print_table
from tenfold.evaluation import ENDPOINTS
from tenfold.limits import Limits
from tenfold.schemas import validate

SIZES = (50, 200, 2000)
DESIGNS = ("plain", "grouped", "weighted")
POPULATION = 1_000_000
GROUP_SIZE = 5
FEWEST = 10


@dataclass(frozen=True)
class Setting:
    kind: str
    design: str

    @property
    def task(self) -> str:
        return "regression" if self.kind in ERRORS else "classification"

    def draw(self, n: int, rng: np.random.Generator, models: int = 1) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """A request's rows, and the predictions of each model."""
        groups = np.arange(n) // GROUP_SIZE

        def normal() -> np.ndarray:
            """Standard normal; within a group, correlated by 0.4."""
            own = rng.normal(size=n)
            return own * 0.6**0.5 + rng.normal(size=n)[groups] * 0.4**0.5 if self.design == "grouped" else own

        def noise() -> list[np.ndarray]:
            """Standard normal for each model, correlated by 0.5 between them."""
            shared = normal()
            return [(shared + normal()) / 2**0.5 for _ in range(models)]

        if self.task == "regression":
            truth = 20 + 2 * normal()
            predictions = [{"y_pred": truth - ERRORS[self.kind](each)} for each in noise()]
            rows = {"y_true": truth}
        else:
            shares, separation = CLASSES[self.kind]
            truth = np.cumsum(shares)[:-1].searchsorted(special.ndtr(normal()))
            signals = np.array([[separation * (truth == c) + each for each in noise()] for c in range(len(shares))])
            scores = special.softmax(separation * signals.transpose(1, 2, 0) + np.log(shares), axis=-1)
            predictions = [{"y_score": each[:, 1] if len(shares) == 2 else each} for each in scores]
            rows = {"y_true": truth, "labels": list(range(len(shares)))}
        if self.design == "grouped":
            rows["groups"] = groups
        if self.design == "weighted":
            rows["weights"] = rng.lognormal(0, 0.75, n)
        return rows, predictions


ERRORS = {
    "normal errors": lambda normal: normal,
    "exponential errors": lambda normal: -special.log_ndtr(-normal) - 1,
}
CLASSES = {
    "balanced": ((0.5, 0.5), 1.0),
    "balanced, strong model": ((0.5, 0.5), 1.8),
    "5% positives": ((0.95, 0.05), 1.0),
    "three classes": ((0.5, 0.3, 0.2), 1.2),
}


def ask(endpoint: str, body: dict[str, Any]) -> Any:
    return ENDPOINTS[endpoint].run(validate(ENDPOINTS[endpoint].request, body), None, Limits())


def samples(setting: Setting, n: int, count: int, seed: int, models: int) -> Iterator[Any]:
    rng = np.random.default_rng([seed, n, count, models, *setting.kind.encode(), *setting.design.encode()])
    return (setting.draw(n, rng, models) for _ in range(count))


@cache
def population(kind: str) -> dict[str, Any]:
    setting = Setting(kind, "plain")
    rows, (model,) = setting.draw(POPULATION, np.random.default_rng(1))
    return ask(setting.task, rows | model | {"intervals": False, "curves": False}).metrics


def true_value(name: str, kind: str, n: int) -> float:
    """The deviance is a total, so it grows with the rows."""
    return population(kind)[name].value * (n / POPULATION if name == "deviance" else 1)


def coverage(setting: Setting, n: int, count: int, seed: int, metrics: list[str] | None = None) -> dict[str, float]:
    """For each metric, among the samples that define it. A missing bound is a miss."""
    held = defaultdict(list)
    for rows, (model,) in samples(setting, n, count, seed, 1):
        for name, estimate in ask(setting.task, rows | model | {"curves": False, "metrics": metrics}).metrics.items():
            if estimate.value is not None:
                bounded = estimate.lower is not None and estimate.upper is not None
                held[name].append(bounded and estimate.lower <= true_value(name, setting.kind, n) <= estimate.upper)
    return {name: float(np.mean(each)) for name, each in held.items()}


def rejections(setting: Setting, n: int, count: int, seed: int, metrics: list[str] | None = None) -> dict[str, float]:
    rejected = defaultdict(list)
    for rows, (a, b) in samples(setting, n, count, seed, 2):
        body = rows | {"task": setting.task, "models": {"a": a, "b": b}, "intervals": False, "metrics": metrics}
        for difference in ask("comparison", body).differences:
            rejected[difference.metric].append(difference.p_value is not None and difference.p_value < 0.05)
    return {name: float(np.mean(each)) for name, each in rejected.items()}


def many_classes(classes: int, accuracy: float, count: int, seed: int) -> dict[str, float]:
    """With 10 rows of each class, the coverage of each default metric, and of each figure of one class."""
    rng, labels = np.random.default_rng([seed, classes]), list(range(classes))
    nodes, weights = special.roots_hermitenorm(80)
    lead = optimize.brentq(
        lambda d: special.ndtr(nodes + d) ** (classes - 1) @ weights / weights.sum() - accuracy, 0, 9
    )

    def scored(each: int, **settings: Any) -> dict[str, list[Any]]:
        truth = np.repeat(labels, each)
        scores = special.softmax(
            lead * (rng.normal(size=(len(truth), classes)) + lead * np.eye(classes)[truth]), axis=1
        )
        found = ask(
            "classification", {"y_true": truth, "y_score": scores, "labels": labels, "curves": False} | settings
        )
        by_class = {
            f"{name} of a class": [own.metrics[name] for own in found.per_class] for name in found.per_class[0].metrics
        }
        return {name: [estimate] for name, estimate in found.metrics.items()} | by_class

    each = 10 * POPULATION // classes**2
    truths = {name: np.mean([one.value for one in own]) for name, own in scored(each, intervals=False).items()}
    truths["deviance"] *= 10 / each
    held = defaultdict(list)
    for _ in range(count):
        for name, own in scored(10).items():
            held[name] += [one.lower <= truths[name] <= one.upper for one in own if one.value is not None]
    return {name: float(np.mean(own)) for name, own in held.items()}


def report_many_classes(count: int, seed: int) -> None:
    found = {(k, right): many_classes(k, right, count, seed) for k in (10, 20, 100) for right in (0.7, 0.9, 0.98, 0.99)}
    print_table(
        ("Metric", *(f"{k} classes, {right:.0%}" for k, right in found)),
        ((name, *(f"{own[name]:.1%}" for own in found.values())) for name in next(iter(found.values()))),
    )


def judged(kind: str, n: int) -> bool:
    return kind in ERRORS or min(CLASSES[kind][0]) * n >= FEWEST


def report(rates: dict[tuple[Setting, int], dict[str, float]], worst: Any, title: str) -> None:
    def cell(own: dict[str, float]) -> str:
        name = worst(own, key=own.get)
        return f"{np.mean(list(own.values())):.1%} ({own[name]:.1%} {name})"

    settings = dict.fromkeys(setting for setting, _ in rates)
    print(f"{title}: the mean over the metrics, and the worst of them.\n")
    print_table(
        ("Data", "Rows", *(f"n = {n:,}" for n in SIZES)),
        ((each.kind, each.design, *(cell(rates[each, n]) for n in SIZES)) for each in settings),
    )
    every = [rate for own in rates.values() for rate in own.values()]
    counted = [rate for (setting, n), own in rates.items() if judged(setting.kind, n) for rate in own.values()]
    print(
        f"Mean {np.mean(every):.1%}. Worst with {FEWEST} or more rows of each class expected: {worst(counted):.1%}.\n"
    )


def measure(rates: Callable[..., dict[str, float]], count: int, seed: int, doubtful: Callable[[float], bool]) -> Any:
    found = {}
    for kind, design, n in product((*CLASSES, *ERRORS), DESIGNS, SIZES):
        setting = Setting(kind, design)
        own = found[setting, n] = rates(setting, n, count, seed)
        if again := [name for name, rate in own.items() if doubtful(rate)]:
            own |= rates(setting, n, 5 * count, seed, again)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=500, help="for each setting of the intervals")
    parser.add_argument("--comparisons", type=int, default=300, help="for each setting of the tests")
    parser.add_argument("--many-classes", type=int, default=500, help="samples for each setting with 10 to 100 classes")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.samples:
        report(measure(coverage, options.samples, options.seed, lambda rate: rate < 0.92), min, "Coverage")
    if options.many_classes:
        report_many_classes(options.many_classes, options.seed)
    if options.comparisons:
        rejected = measure(rejections, options.comparisons, options.seed, lambda rate: rate > 0.065)
        report(rejected, max, "True nulls rejected at 5%")


if __name__ == "__main__":
    main()
