"""Learner specs to candidates: grids are expanded, and whatever cannot work on the data is refused."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

from tenfold.arrays import Floats
from tenfold.errors import InputError
from tenfold.learners.candidate import Candidate, Inputs
from tenfold.learners.columns import ColumnFacts
from tenfold.learners.external import ExternalSpec
from tenfold.learners.external_expansion import ExternalExpansion
from tenfold.learners.grid import GridExpansion
from tenfold.learners.learner import Learner
from tenfold.learners.names import label, learner_names, numbered, shown, stage_labels
from tenfold.learners.parameters import SINGLE_PRECISION_MAX, ParameterError, Parameters, Shape
from tenfold.learners.search import Setting, pointer_to, vary
from tenfold.learners.settling import coded_inputs, coded_widths, coding_labels, conditioned
from tenfold.learners.spec import AnyLearnerSpec, LearnerSpec
from tenfold.limits import Limits
from tenfold.tables.dataset import Dataset


def expand(
    specs: Sequence[AnyLearnerSpec], data: Dataset, limits: Limits, pointer: str = "/learners"
) -> list[Candidate]:
    """The candidates, in request order, with distinct names."""
    count = sum(prod(map(len, [*spec.grid.values(), *spec.tune.values()])) for spec in specs)
    limits.check("max_candidates", min(count, 10**18), "candidates, those that `tune` tries included", pointer)
    columns = ColumnFacts(data)
    candidates: list[Candidate] = []
    for source, (spec, name) in enumerate(zip(specs, learner_names(specs, pointer), strict=True)):
        if isinstance(spec, ExternalSpec):
            candidates += ExternalExpansion(spec, name, source, f"{pointer}/{source}", data, limits).candidates()
        else:
            candidates += _CatalogueExpansion(spec, name, source, f"{pointer}/{source}", columns, limits).candidates()
    names = numbered([candidate.name for candidate in candidates])
    return [
        each if each.name == name else replace(each, name=name) for each, name in zip(candidates, names, strict=True)
    ]


def _untuned(stage: Parameters, tuned: Container[str], prefix: str) -> dict[str, Any]:
    return {name: value for name, value in shown(stage).items() if prefix + name not in tuned}


@dataclass
class _CatalogueExpansion(GridExpansion):
    spec: LearnerSpec
    columns: ColumnFacts
    limits: Limits

    def _shared_pipeline(self, alternatives: list[Candidate], fixed: Sequence[Setting]) -> tuple[str, ...]:
        first, tried = alternatives[0], {key.partition(".")[0] for key in self.spec.tune}
        coding = dict.fromkeys(stage for each in alternatives for stage in coding_labels(each.inputs, self.columns))
        steps = [label(step.type, _untuned(step, self.spec.tune, f"{step.type}.")) for step in first.inputs.steps]
        return *coding, *steps, label(first.type, _untuned(first.learner, tried, ""))

    def _candidate(
        self, name: str, params: dict[str, Any], varied: dict[str, Any], settings: Sequence[Setting]
    ) -> Candidate:
        given, steps, features = vary(self.spec, settings)
        columns = self.columns.find(features, self._place("features", settings))
        if not given.reads_features:
            columns, steps = (), ()
        inputs = coded_inputs(given, columns, steps, self.columns, self.pointer)
        shape = self._shape(inputs, len(steps) - len(inputs.steps), settings)
        self._check(given, shape, settings, None)
        learner, inputs = conditioned(given, inputs, self.columns)
        learner = learner.with_solver(shape)
        if learner is not given:
            params = params | {key: value for key, value in shown(learner).items() if value != shown(given).get(key)}
        if learner.single_precision and not inputs.steps:
            self._check_precision(learner, columns, self.columns.magnitudes[inputs.index])
        pipeline = (*coding_labels(inputs, self.columns), *stage_labels(*inputs.steps, learner))
        df_method = None if inputs.supervised else learner.df_method(shape)
        return Candidate(
            name,
            self.source,
            params,
            varied,
            pipeline,
            learner,
            inputs,
            shape.columns,
            df_method,
            self.spec.vc_dimension,
        )

    def _shape(self, inputs: Inputs, first_step: int, settings: Sequence[Setting]) -> Shape:
        """What the learner is fed, once coding and each step have been checked."""
        widths = coded_widths(inputs, self.columns)
        shape = replace(self.columns.shape, columns=int(widths.sum()))
        if shape.columns > len(widths):
            widest = self.columns.data.features[inputs.columns[int(widths.argmax())]].name
            self._check_width(shape, f"coding ({widest[:60]!r} alone gives {widths.max():,} columns)", "")
        for index, step in enumerate(inputs.steps if shape.columns else (), first_step):
            self._check(step, shape, settings, index)
            shape = replace(shape, columns=min(step.width(shape), 10**18))
            self._check_width(shape, f"the {step.type} step", f"/preprocess/{index}")
        return shape

    def _check(self, stage: Parameters, shape: Shape, settings: Sequence[Setting], step: int | None) -> None:
        try:
            stage.check(shape)
        except ParameterError as error:
            pointer = pointer_to(error.parameter, step, settings, self.pointer)
            raise InputError(f"{pointer}: {error.detail}", pointer) from None

    def _check_width(self, shape: Shape, cause: str, place: str) -> None:
        self.limits.check("max_width", shape.columns, f"columns after {cause}", self.pointer + place)
        self.limits.check("max_cells", shape.cells, f"cells after {cause}", self.pointer + place)

    def _check_precision(self, learner: Learner, columns: Sequence[int], magnitudes: Floats) -> None:
        if magnitudes.max(initial=0) > SINGLE_PRECISION_MAX:
            name = self.columns.data.features[columns[int(magnitudes.argmax())]].name
            raise InputError(
                f"Column {name[:60]!r} reaches {magnitudes.max():.3g}, but {learner.type!r} works in float32, which "
                f"ends at {SINGLE_PRECISION_MAX:.3g}. Rescale the column, or add the standardize step.",
                self.pointer,
            )
