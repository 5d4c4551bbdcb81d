"""What a reviewer would raise about a study's fits and picks."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tenfold.arrays import Floats
from tenfold.evaluation.models import ranks_rows
from tenfold.inference.sampling import FEW_UNITS
from tenfold.learners import Candidate
from tenfold.schemas import Estimate, Notice
from tenfold.studies.assessment.assessment import Assessment
from tenfold.studies.assessment.design import ResamplingDesign
from tenfold.studies.setup import Setup

_COUNTS = (
    "n_neighbors",
    "max_depth",
    "min_samples_leaf",
    "n_estimators",
    "n_components",
    "max_features",
    "degree",
    "k",
)


def few_units(design: ResamplingDesign) -> list[Notice]:
    """Says why intervals are wide however many rows there are."""
    data, blocks = design.data, design.blocks
    effective = 1 / np.square(blocks.sizes).sum()
    if data.time is not None and data.groups is None and len(blocks) < FEW_UNITS:
        cause, more = f"Rows of one time are not independent, and the test rows have only {len(blocks)}", "times"
    elif data.time is None and data.groups is not None and round(effective) < FEW_UNITS:
        uneven = f", as uneven as {effective:.0f} equal ones" if round(effective) < len(blocks) else ""
        cause, more = f"Rows of one group are not independent, and the test rows have {len(blocks)}{uneven}", "groups"
    else:
        return []
    message = f"{cause}. So the intervals are wide, and only more {more} would narrow them."
    return [Notice(code="few_independent_units", message=message)] if design.intervals else []


def baseline_warnings(
    setup: Setup, assessment: Assessment, names: Mapping[int, str], estimates: Mapping[int, Estimate]
) -> list[Notice]:
    """By `select_by`. Where the scores rank the rows, there is something to predict, so it names another cause."""
    data, metric, cause = setup.data, setup.tuning.metric, ""
    if metric.needs != "scores" and any(
        ranks_rows(own) for index, own in enumerate(assessment.estimates()) if index in names
    ):
        cause = "Yet the scores rank the rows better than chance."
        if metric.name == "expected_cost" and data.positive is not None and setup.engine.threshold is None:
            costs, yes, no = np.asarray(data.metric_options["costs"]), data.positive, 1 - data.positive
            alarm, miss = costs[no, yes] - costs[no, no], costs[yes, no] - costs[yes, yes]
            if min(alarm, miss) > 0 and alarm != miss:
                cause += f" Costs do not move `threshold`: for these, set it to {alarm / (alarm + miss):.3g}."
    return assessment.models.baseline_warnings(metric, names, estimates, cause)


def best_of_each_learner(candidates: Sequence[Candidate], ranked: Iterable[int]) -> list[int]:
    """For each of the request's learners, the first of its candidates in `ranked`."""
    best: dict[int, int] = {}
    for index in ranked:
        best.setdefault(candidates[index].source, int(index))
    return list(best.values())


def grid_edge(grid: Sequence[Candidate], winners: Sequence[Candidate]) -> list[Notice]:
    """Warns where the candidates that tie for best all have the least, or all the greatest, value of a number."""
    notices, external = [], winners[0].external
    learner = external.learner if external else winners[0].type
    for key, value in winners[0].varied.items():
        tried = [candidate.varied.get(key) for candidate in grid]
        numbers = {each for each in tried if isinstance(each, int | float) and not isinstance(each, bool)}
        if len(numbers) < 3 or any(winner.varied.get(key) != value for winner in winners):
            continue
        # A count cannot go below 1, nor a penalty below 0; null stands for no upper limit.
        at_floor = value == 0 or (value == 1 and key.replace("__", ".").rpartition(".")[2] in _COUNTS)
        side = "smallest" if value == min(numbers) and not at_floor else None
        side = "largest" if value == max(numbers) and None not in tried else side
        if side:
            message = (
                f"The best {key} for {learner!r}, {value}, is the {side} that was tried, so a better one may "
                "lie beyond it. Extend the grid that way."
            )
            notices.append(Notice(code="grid_edge", message=message))
    return notices


def grid_edges(candidates: Sequence[Candidate], badness: Floats, best: Iterable[int]) -> list[Notice]:
    """For the grid of each of the `best` candidates."""
    notices = []
    for index in best:
        if candidates[index].varied:
            grid = [place for place, each in enumerate(candidates) if each.source == candidates[index].source]
            winners = [candidates[place] for place in grid if badness[place] == badness[index]]
            notices += grid_edge([candidates[place] for place in grid], winners)
    return notices


def tuning_edges(candidates: Sequence[Candidate], picks: Mapping[int, Counter[int]], best: list[int]) -> list[Notice]:
    """For the alternative that each tuned one of the `best` candidates picked in most of its fits."""
    notices = []
    for index in filter(picks.__contains__, best):
        alternatives, (pick, count) = candidates[index].alternatives, picks[index].most_common(1)[0]
        if 2 * count > picks[index].total():
            notices += grid_edge(alternatives, [alternatives[pick]])
    return notices
