"""Learners that are fitted elsewhere: splits out, predictions in."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tenfold.arrays import Ints
from tenfold.errors import InputError
from tenfold.learners import Candidate
from tenfold.learners.external import External, ExternalSpec, OwnEstimator
from tenfold.learners.sent import SentPredictions
from tenfold.limits import Limits
from tenfold.schemas import Result
from tenfold.studies.study import JobRequest, Plan, Study


class PlannedSplit(Result):
    id: str
    train: list[int]
    """Positions in the table as it was sent, from 0. A bootstrap sample repeats some."""
    predict: list[int]
    """The rows to predict. Some may be training rows, for the training error."""
    seed: int
    """For the model's own randomness."""
    learners: list[str]
    """The external learners that must fit it, in each of their settings."""


class PlannedSetting(Result):
    params: dict[str, Any]
    features: list[str]


class PlannedLearner(Result):
    name: str
    settings: list[PlannedSetting]
    """One for each combination of `grid` and `tune`."""


class SplitsResult(Result):
    """Every fit that a study needs from its external learners."""

    splits: list[PlannedSplit]
    learners: list[PlannedLearner]


@dataclass
class NeededFit:
    train: Ints
    predict: Ints
    """Sorted and distinct."""
    seed: int
    candidates: dict[tuple[str, int], Candidate]
    """By learner and setting."""


@dataclass(frozen=True)
class NeededFits:
    by_id: dict[str, NeededFit]

    @classmethod
    def of(cls, plan: Plan, limits: Limits) -> "NeededFits":
        """A fit that the study asks for twice is listed once."""
        by_id: dict[str, NeededFit] = {}
        cells = 0
        for request in plan.requests():
            cells += len(request.train) + len(request.predict)
            limits.check("max_cells", cells, "row numbers or more in the splits of external learners", "/resampling")
            fit = by_id.setdefault(request.id, NeededFit(request.train, request.predict, request.seed, {}))
            fit.predict = np.union1d(fit.predict, request.predict)
            fit.candidates |= {(e.learner, e.setting): c for c in request.candidates if (e := c.external)}
        return cls(by_id)

    def check(self) -> None:
        """Refuse sent predictions that are not exactly those of these fits, and name the first fault."""
        sent = [(id, fit, each) for id, fit in self.by_id.items() for each in _externals(fit)]
        for source in {each.learner: each.source for _, _, each in sent}.values():
            if isinstance(source, SentPredictions):
                source.refuse_foreign(self.by_id)
        for id, fit, each in sent:
            if isinstance(each.source, SentPredictions):
                each.source.require((id, each.setting), fit.predict)

    def frame(self) -> pl.DataFrame:
        """One line for each split, with the fields of `PlannedSplit`."""
        fits = self.by_id.values()
        return pl.DataFrame(
            {
                "id": list(self.by_id),
                "train": pl.Series([pl.Series(fit.train) for fit in fits]),
                "predict": pl.Series([pl.Series(fit.predict) for fit in fits]),
                "seed": [fit.seed for fit in fits],
                "learners": [list(dict.fromkeys(learner for learner, _ in fit.candidates)) for fit in fits],
            }
        )

    def to_json(self) -> bytes:
        """A `SplitsResult`, without making a Python object of each row number."""
        learners: dict[str, PlannedLearner] = {}
        for (name, _), candidate in {
            key: c for fit in self.by_id.values() for key, c in fit.candidates.items()
        }.items():
            assert candidate.external is not None
            setting = PlannedSetting(params=candidate.params, features=list(candidate.external.columns))
            learners.setdefault(name, PlannedLearner(name=name, settings=[])).settings.append(setting)
        described = ",".join(each.model_dump_json() for each in learners.values())
        return f'{{"splits":{self.frame().write_json()},"learners":[{described}]}}'.encode()


def _externals(fit: NeededFit) -> Iterator[External]:
    return (candidate.external for candidate in fit.candidates.values() if candidate.external)


def fitted_elsewhere(request: JobRequest) -> dict[int, ExternalSpec]:
    """By position, the request's external learners that have no estimator in this process."""
    specs = enumerate(getattr(request, "learners", None) or ())
    return {
        i: spec for i, spec in specs if isinstance(spec, ExternalSpec) and not isinstance(spec.source, OwnEstimator)
    }


def why_not_listable(study: Study, request: JobRequest) -> InputError | None:
    """Why the study's fits cannot be listed beforehand, if they cannot."""
    if not study.takes_predictions:
        return InputError(
            f"The {study.kind} study fits on targets of its own making, so it takes no external learner. Use the "
            "error, selection, bias-variance or learning-curve study, or pass an estimator in Python.",
            "/learners",
        )
    for field, cause in (("problem", "has no table to fit on"), ("precision", "decides on its fits as it runs")):
        if getattr(request, field, None) is not None:
            return InputError(f"With `{field}` a study {cause}, so it takes no external learner.", f"/{field}")
    return None
