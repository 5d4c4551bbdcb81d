"""Learner specs to candidates: grids are expanded, and whatever cannot work on the data is refused."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.errors import InputError, listing, suggest
from tenfold.learners.candidate import Candidate, Inputs
from tenfold.learners.external import ExternalSpec
from tenfold.learners.external_expansion import ExternalExpansion
from tenfold.learners.grid import GridExpansion
from tenfold.learners.learner import Learner
from tenfold.learners.names import learner_names, numbered, stage_labels
from tenfold.learners.parameters import SINGLE_PRECISION_MAX, ParameterError, Parameters, Shape
from tenfold.learners.search import Setting, pointer_to, vary
from tenfold.learners.spec import AnyLearnerSpec, LearnerSpec
from tenfold.limits import Limits
from tenfold.tables.dataset import Dataset


def expand(
    specs: Sequence[AnyLearnerSpec], data: Dataset, limits: Limits, pointer: str = "/learners"
) -> list[Candidate]:
    """The candidates, in request order, with distinct names."""
    count = sum(prod(map(len, [*spec.grid.values(), *spec.tune.values()])) for spec in specs)
    limits.check("max_candidates", min(count, 10**18), "candidates, those that `tune` tries included", pointer)
    columns = _Columns(data)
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


@dataclass
class _Columns:
    """Facts about each feature, worked out once for all candidates."""

    data: Dataset

    @cached_property
    def positions(self) -> dict[str, int]:
        return {feature.name: index for index, feature in enumerate(self.data.features)}

    @cached_property
    def unnamed(self) -> tuple[int, ...] | range:
        """What a learner gets when it names no features."""
        usual = tuple(index for index, feature in enumerate(self.data.features) if not feature.on_request)
        return range(len(usual)) if len(usual) == len(self.data.features) else usual

    @cached_property
    def levels(self) -> Ints:
        return np.array([len(feature.levels or ()) for feature in self.data.features], dtype=np.int64)

    @cached_property
    def missing(self) -> Bools:
        return np.asarray(np.isnan(self.data.X).any(axis=0))

    @cached_property
    def magnitudes(self) -> Floats:
        X = self.data.X
        return np.asarray(np.fmax(np.fmax.reduce(X, axis=0, initial=0), -np.fmin.reduce(X, axis=0, initial=0)))

    @cached_property
    def shape(self) -> Shape:
        data = self.data
        classes = None if data.classes is None else len(data.classes)
        return Shape(len(data), 0, classes, float(data.y.min(initial=1)), data.groups is not None, data.classes or ())

    def find(self, names: Sequence[str] | None, pointer: str) -> tuple[int, ...] | range:
        if names is None:
            return self.unnamed
        for name in names:
            if name not in self.positions:
                raise InputError(f"{name[:60]!r} is not a feature. {suggest(name, self.positions)}", pointer)
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f"{listing(repeated)} is named twice in `features`. Name it once.", pointer)
        return tuple(self.positions[name] for name in names)


@dataclass
class _CatalogueExpansion(GridExpansion):
    spec: LearnerSpec
    columns: _Columns
    limits: Limits

    def _shared_pipeline(self, alternatives: list[Candidate], fixed: Sequence[Setting]) -> tuple[str, ...]:
        learner, steps, _ = vary(self.spec, fixed)
        encoding = [stage for stage in ("impute", "one_hot") if any(stage in each.pipeline for each in alternatives)]
        return *encoding, *stage_labels(*steps, learner)

    def _candidate(
        self, name: str, params: dict[str, Any], varied: dict[str, Any], settings: Sequence[Setting]
    ) -> Candidate:
        learner, steps, features = vary(self.spec, settings)
        columns = self.columns.find(features, self._place("features", settings))
        if not learner.reads_features:
            columns, steps = (), ()
        inputs = Inputs(columns, steps)
        shape = self._shape(inputs, settings)
        self._check(learner, shape, settings, None)
        if learner.single_precision and not steps:
            self._check_precision(learner, columns, self.columns.magnitudes[inputs.index])
        needed = {"impute": self.columns.missing[inputs.index], "one_hot": self.columns.levels[inputs.index]}
        pipeline = (*(stage for stage, where in needed.items() if where.any()), *stage_labels(*steps, learner))
        df_method = None if any(step.supervised for step in steps) else learner.df_method(shape)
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

    def _shape(self, inputs: Inputs, settings: Sequence[Setting]) -> Shape:
        """What the learner is fed, once coding and each step have been checked."""
        levels = self.columns.levels[inputs.index]
        shape = replace(self.columns.shape, columns=int(np.maximum(levels, 1).sum()))
        if levels.any():
            widest = self.columns.data.features[inputs.columns[int(levels.argmax())]].name
            self._check_width(shape, f"one-hot coding ({widest[:60]!r} alone has {levels.max():,} levels)", "")
        for index, step in enumerate(inputs.steps if shape.columns else ()):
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
