"""An external learner's spec to candidates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from math import prod
from typing import Any

from tenfold.errors import InputError, suggest
from tenfold.learners.candidate import Candidate, Inputs
from tenfold.learners.external import External, ExternalLearner, ExternalSpec, OwnEstimator
from tenfold.learners.grid import GridExpansion
from tenfold.learners.search import Setting, features_under
from tenfold.learners.sent import SentPredictions
from tenfold.limits import Limits
from tenfold.tables.dataset import Dataset


@dataclass
class ExternalExpansion(GridExpansion):
    spec: ExternalSpec
    data: Dataset
    limits: Limits
    _settings: Iterator[int] = field(default_factory=count)

    @cached_property
    def _source(self) -> OwnEstimator | SentPredictions | None:
        spec, source = self.spec, self.spec.source
        if isinstance(source, OwnEstimator) or (source is None and not spec.diagnostics):
            return source
        settings, pointer = prod(map(len, (spec.grid | spec.tune).values())), f"{self.pointer}/predictions"
        return SentPredictions.read(source, self.data, settings, spec.output, spec.diagnostics, self.limits, pointer)

    def _candidate(
        self, name: str, params: dict[str, Any], varied: dict[str, Any], settings: Sequence[Setting]
    ) -> Candidate:
        columns = self._columns(features_under(self.spec, settings), self._place("features", settings))
        choices = {setting.key: setting.place for setting in settings if setting.key != "features"}
        output = self._source.output if self._source else self.spec.output
        # The checks for leaks look at those of its columns that Tenfold can read.
        readable = tuple(place for place, feature in enumerate(self.data.features) if feature.name in columns)
        return Candidate(
            name,
            self.source,
            params,
            varied,
            self._shared_pipeline([], settings),
            ExternalLearner(
                gives=output if output and self.data.classes else "probabilities", quantile=self.spec.quantile
            ),
            Inputs(readable, ()),
            len(columns),
            None,
            self.spec.vc_dimension,
            external=External(self.name, next(self._settings), choices, tuple(columns), self._source),
        )

    def _shared_pipeline(self, alternatives: list[Candidate], fixed: Sequence[Setting]) -> tuple[str, ...]:
        return tuple(self.spec.pipeline or ["external"])

    def _columns(self, names: list[str] | None, pointer: str) -> dict[str, bool]:
        offered = self.data.raw_columns or dict.fromkeys((feature.name for feature in self.data.features), True)
        extra = self.spec.extra_features
        for name in extra if names is None else names:
            if name not in offered:
                raise InputError(f"{name[:60]!r} is not a feature. {suggest(name, offered)}", pointer)
        return dict.fromkeys(
            [name for name, unasked in offered.items() if unasked or name in extra] if names is None else names, True
        )
