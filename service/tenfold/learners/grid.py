"""One spec's `grid` and `tune`, expanded in the same way whoever fits the learner."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from tenfold.learners.candidate import Candidate
from tenfold.learners.names import label, shown
from tenfold.learners.search import Setting, searched
from tenfold.learners.spec import AnyLearnerSpec


@dataclass
class GridExpansion(ABC):
    spec: AnyLearnerSpec
    name: str
    source: int
    pointer: str

    def candidates(self) -> Iterator[Candidate]:
        grid, tune = (searched(self.spec, field, self.pointer) for field in ("grid", "tune"))
        for fixed in product(*grid):
            varied = {setting.key: setting.value for setting in fixed}
            name, params = label(self.name, varied), shown(self.spec.params) | varied
            if not tune:
                yield self._candidate(name, params, varied, fixed)
                continue
            alternatives = []
            for tried in product(*tune):
                values = {setting.key: setting.value for setting in tried}
                alternatives.append(self._candidate(label(name, values), params | values, values, fixed + tried))
            yield replace(
                alternatives[0],
                name=name,
                params={key: value for key, value in alternatives[0].params.items() if key not in self.spec.tune},
                varied=varied,
                pipeline=(*self._shared_pipeline(alternatives, fixed), f"tuned over {', '.join(self.spec.tune)}"),
                df_method=None,
                alternatives=(*alternatives,),
            )

    @abstractmethod
    def _candidate(
        self, name: str, params: dict[str, Any], varied: dict[str, Any], settings: Sequence[Setting]
    ) -> Candidate: ...

    @abstractmethod
    def _shared_pipeline(self, alternatives: list[Candidate], fixed: Sequence[Setting]) -> tuple[str, ...]:
        """The stages of a tuned candidate, without the values that it tries."""

    def _place(self, key: str, settings: Sequence[Setting]) -> str:
        return next((s.pointer for s in settings if s.key == key), f"{self.pointer}/{key}")
