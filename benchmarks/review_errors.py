"""How often segments, the search for weak ones, gates and comparisons of runs say what is not so, and miss what is."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from benchmarks import metrics_coverage
from benchmarks.harness import print_table

Trial = Callable[[np.random.Generator, int], dict[str, bool]]
"""From the size of a group, where 1 means independent rows, to what happened in one sample."""

GROUP = 10


def ask(endpoint: str, size: int, rows: int, **body: Any) -> Any:
    body |= {"groups": np.arange(rows) // size} if size > 1 else {}
    return metrics_coverage.ask(endpoint, body)


def noise(rng: np.random.Generator, size: int, rows: int) -> np.ndarray:
    """Standard normal, with half of its variance shared within a group."""
    return (rng.normal(size=rows // size).repeat(size) + rng.normal(size=rows)) / np.sqrt(2)


def search(rng: np.random.Generator, size: int, planted: bool) -> tuple[Any, np.ndarray, dict[str, Any]]:
    """6,000 rows with an AUC of about 0.8. Age, region and income belong to the group; the other columns to the row."""
    rows, units = 6000, 6000 // size
    by = {
        "age": rng.integers(18, 78, units),
        "region": rng.integers(4, size=units),
        "income": rng.lognormal(size=units),
    }
    by = {name: values.repeat(size) for name, values in by.items()}
    by |= {"channel": rng.integers(3, size=rows), "hour": rng.random(rows)}
    signal, weak = noise(rng, size, rows), (by["age"] > 60) & (by["region"] == 2)
    truth = 0.9 * signal + noise(rng, size, rows) > 0.5
    risk = special.ndtr(0.9 * np.where(weak & planted, noise(rng, size, rows), signal) - 0.5)
    asked = {"metrics": ["brier"], "curves": False, "weak_segments": True}
    return ask("classification", size, rows, y_true=truth, y_score=risk, by=by, **asked), weak, by


def pure_noise(rng: np.random.Generator, size: int) -> dict[str, bool]:
    return {"Noise yields a weak segment": bool(search(rng, size, planted=False)[0].weak_segments)}


def equal_segments(rng: np.random.Generator, size: int) -> dict[str, bool]:
    """Segments of about 20 to 1,000 rows. Half of the groups lie in one segment, and the others reach across them."""
    rows, shares = 2000, [0.5, 0.25, 0.12, 0.08, 0.04, 0.01]
    whole = rng.choice(6, rows // size, p=shares).repeat(size)
    by = {"segment": np.where(np.arange(rows) < rows // 2, whole, rng.choice(6, rows, p=shares))}
    signal = noise(rng, size, rows)
    truth, risk = 0.9 * signal + noise(rng, size, rows) > 0.5, special.ndtr(0.9 * signal - 0.5)
    asked = {"metrics": ["recall", "roc_auc", "brier"], "curves": False}
    segments = ask("classification", size, rows, y_true=truth, y_score=risk, by=by, **asked).segments
    adjusted = {name: [each.gaps[name].p_adjusted for each in segments] for name in segments[0].gaps}
    return {
        f"Any of six equal segments has a clear gap in {name}": any(p is not None and p < 0.05 for p in own)
        for name, own in adjusted.items()
    }


def planted(rng: np.random.Generator, size: int) -> dict[str, bool]:
    result, weak, by = search(rng, size, planted=True)
    tests = {"==": np.equal, "<=": np.less_equal, ">": np.greater}
    found = [
        np.logical_and.reduce([tests[each.op](by[each.column], each.value) for each in segment.rule])
        for segment in result.weak_segments
    ]
    return {
        "A planted segment is found (a rule with half of its rows)": any(each[weak].mean() > 0.5 for each in found),
        "It is named well (overlap over union above a half)": any(
            (each & weak).sum() > (each | weak).sum() / 2 for each in found
        ),
    }


def at_the_margin(rng: np.random.Generator, size: int, rows: int, gaps: tuple[float, float]) -> dict[str, bool]:
    """Binormal scores, whose true AUC and accuracy are known from the gap between the classes."""
    truth, shared, found = noise(rng, size, rows) > 0, noise(rng, size, rows), {}
    models = {
        name: {"y_score": gap * (truth - 0.5) + 0.8 * shared + 0.6 * noise(rng, size, rows)}
        for name, gap in zip(("live", "new"), gaps, strict=True)
    }
    for metric, scale in (("roc_auc", np.sqrt(2)), ("accuracy", 2)):
        live, new = (special.ndtr(gap / scale) for gap in gaps)
        for kind, limit in (("margin", live - new), ("at_least", new)):
            gate = {"candidate": "new", "reference": "live", "rules": [{"metric": metric, kind: limit}]}
            asked = {"models": models, "threshold": 0, "metrics": ["error_rate"], "intervals": False, "gate": gate}
            verdict = ask("comparison", size, rows, y_true=truth, **asked).gate.verdict
            event = f"Exactly at `{kind}` in {metric} of {new:.2f}, {rows} rows"
            found |= {f"{event}: {each}": verdict == each for each in ("pass", "fail")}
    return found


def same_recipe(rng: np.random.Generator, size: int) -> dict[str, bool]:
    rows, found = 500, {}
    for luck in (0, 0.05, 0.2):
        items = noise(rng, size, rows)
        models = {name: [items + noise(rng, size, rows) + luck * rng.normal() for _ in range(3)] for name in "ab"}
        (difference,) = ask("scores", size, rows, models=models).differences
        found[f"One recipe differs from itself, three runs with a spread of {luck}"] = difference.p_value < 0.05
    return found


TRIALS: dict[str, tuple[Trial, int]] = {
    "noise": (pure_noise, 200),
    "gaps": (equal_segments, 500),
    "planted": (planted, 200),
    "gates": (partial(at_the_margin, rows=2000, gaps=(1.5, 1.35)), 10_000),
    "small_gates": (partial(at_the_margin, rows=400, gaps=(2.6, 2.3)), 5000),
    "runs": (same_recipe, 1000),
}


def rates(trial: Trial, samples: int) -> Iterator[tuple[object, ...]]:
    found = [[trial(np.random.default_rng([seed, size, 1]), size) for seed in range(samples)] for size in (1, GROUP)]
    for event in found[0][0]:
        yield event, samples, *(f"{np.mean([each[event] for each in own]):.1%}" for own in found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", help=f"any of {', '.join(TRIALS)}; by default all")
    lines = (line for name in parser.parse_args().trials or TRIALS for line in rates(*TRIALS[name]))
    print_table(("Event", "Samples", "Independent rows", f"Groups of {GROUP}"), lines)


if __name__ == "__main__":
    main()
