"""The criteria study: one fit on all rows, judged with a penalty for its complexity."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tenfold.errors import InputError, listing
from tenfold.fitting import FitDiagnostics
from tenfold.limits import Limits
from tenfold.schemas import Estimate, Notice
from tenfold.studies.checks import data_warnings
from tenfold.studies.criteria.evaluation import CriteriaEvaluation, CriteriaInputs, Rules, pick
from tenfold.studies.criteria.formulas import Figures, optimism, weights
from tenfold.studies.criteria.outside import outside_figures
from tenfold.studies.criteria.schemas import CRITERIA, CriteriaCandidate, CriteriaRequest, CriteriaResult, Criterion
from tenfold.studies.setup import Setup, set_up
from tenfold.studies.study import Outcome, Part, Plan
from tenfold.tables import DataReport, Table

FEW_ROWS_FOR_EACH_PARAMETER = 4


def plan(request: CriteriaRequest, table: Table | None, limits: Limits) -> Plan:
    has_data = table is not None or any(given is not None for given in (request.X, request.y, request.problem))
    if not request.learners and (has_data or not request.models):
        raise InputError("Give `learners` to fit on the data, or `models` fitted elsewhere and no data.", "/learners")
    limits.check("max_candidates", len(request.models), "models", "/models")
    setup = set_up(request, table, limits) if request.learners else None
    evaluation = CriteriaEvaluation.of(setup.engine, request, limits) if setup else None
    outside = outside_figures(request.models, setup)
    return CriteriaPlan(setup, evaluation, outside, Rules.of(request), evaluation.fits if evaluation else [0])


@dataclass
class CriteriaPlan(Plan):
    setup: Setup | None
    evaluation: CriteriaEvaluation | None
    outside: list[tuple[str, Figures]]
    rules: Rules
    fits: Sequence[int]

    def run(self, part: int) -> Part:
        return self.evaluation.run(part) if self.evaluation else {}

    def summarise(self, parts: Sequence[Part]) -> Outcome:
        setup = self.setup
        evidence = self.evaluation.evidence(parts) if self.evaluation else CriteriaInputs([], [], None)
        named = evidence.named + self.outside
        noise, table = self.rules.apply(named, evidence.reference_error)
        aic_weights, bic_weights = (weights([row[name].value for row in table]) for name in ("aic", "bic"))
        candidates = [
            CriteriaCandidate(
                **self._identity(index, name, evidence),
                df=figures.df,
                parameters=figures.parameters,
                loglik=figures.loglik,
                training_error=figures.training_error,
                optimism=optimism(figures, noise),
                criteria=table[index],
                aic_weight=aic_weights[index],
                bic_weight=bic_weights[index],
            )
            for index, (name, figures) in enumerate(named)
        ]
        picks = {criterion: pick(named, table, criterion) for criterion in CRITERIA}
        rows = named[0][1].rows
        result = CriteriaResult(
            data=setup.report if setup else DataReport(rows=rows, features=[]),
            warnings=[*self._fitting_warnings(evidence), *_partial(table), *_crowded(candidates, picks["aic"], rows)],
            candidates=candidates,
            chosen_by={criterion: None if index is None else named[index][0] for criterion, index in picks.items()},
            noise_variance=noise,
            choosing=setup.choosing_if_tuned() if setup else None,
        )
        return Outcome(result)

    def _identity(self, index: int, name: str, evidence: CriteriaInputs) -> dict[str, Any]:
        if self.setup is None or index >= len(evidence.measured):
            return {"name": name, "type": "outside", "params": {}, "pipeline": []}
        measured = evidence.measured[index]
        return self.setup.describe(index) | {"failure": measured.failure, "subset": measured.subset}

    def _fitting_warnings(self, evidence: CriteriaInputs) -> Iterator[Notice]:
        if self.setup is None:
            return
        failures = {index: each.failure for index, each in enumerate(evidence.measured) if each.failure}
        yield from data_warnings(self.setup)
        unconverged = Counter({index: each.unconverged for index, each in enumerate(evidence.measured)})
        yield from FitDiagnostics(failures, unconverged).warnings(self.setup.candidates)
        if self.setup.data.groups is not None or self.setup.data.time is not None:
            yield Notice(
                code="dependent_rows",
                message="Every criterion treats the rows as independent, so with groups or time order it favours "
                "models that are too complex. The error and selection studies honour both.",
            )


def _partial(table: list[dict[Criterion, Estimate]]) -> Iterator[Notice]:
    known = {name: sum(row[name].value is not None for row in table) for name in CRITERIA}
    if partial := [name for name, count in known.items() if 0 < count < len(table)]:
        yield Notice(
            code="partial_criterion",
            message=f"Some candidates have no value for {listing(partial)}, so those picks are among the others only.",
        )


def _crowded(candidates: list[CriteriaCandidate], chosen: int | None, rows: int) -> Iterator[Notice]:
    if chosen is not None and (count := candidates[chosen].parameters or 0) * FEW_ROWS_FOR_EACH_PARAMETER > rows:
        yield Notice(
            code="many_parameters",
            message=f"AIC picks {candidates[chosen].name!r}, which has {count:.4g} parameters for {rows:,} rows. "
            "AIC and BIC penalise that too little: prefer `aicc`, `gcv` or the selection study.",
        )
