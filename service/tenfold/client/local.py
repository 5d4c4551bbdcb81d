"""Computes in this process."""

from collections.abc import Sequence
from contextlib import closing
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from tenfold.client.call import Call
from tenfold.errors import InputError
from tenfold.evaluation import ENDPOINTS
from tenfold.limits import Limits
from tenfold.schemas import Result, validate
from tenfold.tables import load_table

if TYPE_CHECKING:
    from tqdm import tqdm

    from tenfold.client.pool import LocalPool, Runnable
    from tenfold.studies import Outcome, Part, Plan


class LocalTransport:
    """What only studies need is imported by the first of them."""

    def __init__(self, workers: int | None, progress: bool | None) -> None:
        if workers is not None and workers < 1:
            raise InputError(f"`workers` is {workers}. Give 1 or more, or leave it out to use every core.")
        self._workers, self._progress, self.limits = workers, progress, Limits.from_environment()

    def score(self, name: str, call: Call) -> Result:
        endpoint = ENDPOINTS[name]
        request: Any = validate(endpoint.request, call.fields)
        return endpoint.run(request, load_table(request, call.file, _nothing_stored, self.limits), self.limits)

    def study(self, kind: str, call: Call) -> "Outcome":
        plan = self.plan(kind, call)
        with self.progress_bar(sum(plan.fits)) as bar:
            return plan.execute(partial(self.run, fits=plan.fits, bar=bar))

    def plan(self, kind: str, call: Call) -> "Plan":
        from tenfold.studies import STUDIES, plan_study

        request: Any = validate(STUDIES[kind].request, call.fields)
        for index, estimator in call.estimators.items():
            request.learners[index] = request.learners[index].using(estimator)
        return plan_study(STUDIES[kind], request, call.file, _nothing_stored, self.limits)

    def run(self, work: "Runnable", numbers: range, fits: Sequence[int], bar: "tqdm[None]") -> list["Part"]:
        """The parts in order."""
        parts: dict[int, Part] = {}
        with closing(self._pool.run(work, numbers)) as running:
            for found in running:
                parts.update([found] if found else [])
                bar.update(fits[found[0]] if found else 0)
        return [parts[number] for number in numbers]

    def progress_bar(self, fits: int) -> "tqdm[None]":
        from tenfold.client.progress import progress_bar

        return progress_bar(fits, self._progress)

    def close(self) -> None:
        if "_pool" in vars(self):
            self._pool.close()

    @cached_property
    def _pool(self) -> "LocalPool":
        from tenfold.client.pool import LocalPool

        return LocalPool(self._workers)


def _nothing_stored(_: str) -> None:
    return None
