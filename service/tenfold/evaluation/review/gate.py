"""A request's gate: its rules checked against the models, then judged on all rows and in each segment."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from tenfold.errors import InputError, suggest
from tenfold.evaluation.review.schemas import Gate, GateResult, ReviewRequest, RuleVerdict, SegmentName
from tenfold.evaluation.review.segments import Cut
from tenfold.evaluation.review.subject import Subject
from tenfold.inference import gates
from tenfold.inference.models import Models
from tenfold.metrics.metric import Metric
from tenfold.schemas import Estimate

FindMetric = Callable[[str, str], Metric]
"""The metric of a name, or a refusal that points to the second argument."""

_AT_THE_LIMIT = "The estimate lies on the limit, so no number of rows is sure to settle it."


@dataclass(frozen=True)
class _Check:
    metric: Metric
    kind: str
    """The field of the rule that set it."""
    given: float

    @property
    def at_least(self) -> bool:
        return self.metric.higher_is_better if self.kind == "margin" else self.kind == "at_least"

    @property
    def must_win(self) -> bool:
        return self.kind == "margin" and not self.given

    @property
    def limit(self) -> float:
        return 0 - self.given if self.kind == "margin" and self.at_least else self.given


@dataclass(frozen=True)
class CheckedGate:
    checks: list[_Check]
    names: list[str]
    """The candidate, then any reference."""
    each_segment: bool

    @classmethod
    def of(
        cls, request: ReviewRequest, names: Sequence[str], find: FindMetric, gives: Callable[[int, Metric], bool]
    ) -> Self | None:
        """It needs no figures, so a faulty gate is refused before any work."""
        if (gate := request.gate) is None:
            return None
        if gate.each_segment and request.by is None:
            raise InputError("`each_segment` needs `by`: the columns that make the segments.", "/by")
        judged, checks = _judged(gate, names), []
        for place, rule in enumerate(gate.rules):
            pointer = f"/gate/rules/{place}"
            metric, paired = find(rule.metric, f"{pointer}/metric"), rule.margin is not None
            if paired and gate.reference is None:
                raise InputError(
                    "A `margin` needs `reference`, the model to compare with. For one model, use `at_least` or "
                    "`at_most`.",
                    "/gate/reference",
                )
            if paired and not metric.monotone:
                raise InputError(
                    f"Neither a higher nor a lower {metric.name} is always better, so it takes no `margin`. Give "
                    "`at_least` and `at_most`.",
                    f"{pointer}/margin",
                )
            for kind, given, most in (
                ("at_most", rule.at_most, metric.high),
                ("margin", rule.margin, metric.high - metric.low),
            ):
                if given is not None and given > most:
                    raise InputError(
                        f"{metric.name} lies between {metric.low:g} and {metric.high:g}, so any model meets this "
                        f"`{kind}` of {given:g}. If it is a percentage, give {given / 100:g}.",
                        f"{pointer}/{kind}",
                    )
            for name in judged[: 1 + paired]:
                if not gives(names.index(name), metric):
                    whose = repr(name[:60]) if name else "the request"
                    raise InputError(
                        f"{metric.name!r} needs {metric.needs}, which {whose} does not give. Gate on another metric.",
                        f"{pointer}/metric",
                    )
            checks += [_Check(metric, kind, given) for kind, given in rule if kind != "metric" and given is not None]
        return cls(checks, judged, gate.each_segment)

    @property
    def metrics(self) -> list[Metric]:
        return list(dict.fromkeys(check.metric for check in self.checks))

    def judge(self, subject: Subject, cuts: Sequence[Cut]) -> GateResult:
        pair = subject.only([subject.names.index(name) for name in self.names])
        return self.judge_with(lambda level: pair.at_level(level).models(self.metrics), [0, 1], pair, cuts)

    def judge_with(
        self, whole: Callable[[float], Models], which: Sequence[int], pair: Subject, cuts: Sequence[Cut]
    ) -> GateResult:
        """`whole` gives the models on all rows at a level, and `which` the places of the gate's own among them."""
        cuts = cuts if self.each_segment else []
        count = len(self.checks) * (1 + len(cuts))
        levels = gates.two_sided_level(pair.confidence), gates.two_sided_level(pair.confidence, count)
        rules = list(self._verdicts(cache(whole), which, levels, pair.lines.n, None))
        for cut in cuts:
            part = pair.part(cut.inside)
            models = {level: part.at_level(level).models(self.metrics) for level in levels}
            rules += self._verdicts(models.__getitem__, [0, 1], levels, part.lines.n, cut.name)
        return GateResult(
            verdict=gates.overall(each.verdict for each in rules),
            candidate=self.names[0] or None,
            reference=next(iter(self.names[1:]), None),
            rules=rules,
        )

    def _verdicts(
        self,
        models: Callable[[float], Models],
        which: Sequence[int],
        levels: tuple[float, float],
        rows: int,
        segment: SegmentName | None,
    ) -> Iterator[RuleVerdict]:
        for check in self.checks:
            judged = which[: 1 + (check.kind == "margin")]
            estimates = [_estimate(models(level), check.metric, judged) for level in levels]
            continuity = gates.Continuity.of(models(levels[0]), check.metric, judged)
            passing, failing = map(continuity.applied, estimates)
            found = RuleVerdict.model_validate(
                {
                    "metric": check.metric.name,
                    check.kind: check.given,
                    "segment": segment,
                    "verdict": gates.verdict(passing, failing, check.limit, check.at_least, check.must_win),
                    "n": rows,
                    "value": passing.value,
                    "limit": check.limit,
                    "higher_passes": check.at_least,
                    "bound": gates.ends(passing, check.at_least)[0],
                    "best_case": gates.ends(failing, check.at_least)[1],
                }
            )
            if found.verdict == "inconclusive":
                ahead = passing.value is not None and (passing.value > check.limit) == check.at_least
                estimate, level = estimates[not ahead], levels[not ahead]
                found.rows_needed = gates.rows_needed(estimate, continuity, level, check.limit, rows)
                found.reason = None if found.rows_needed else estimate.reason or _AT_THE_LIMIT
            yield found


def _estimate(models: Models, metric: Metric, which: Sequence[int]) -> Estimate:
    """One model's figure, or the gap between two."""
    if len(which) == 1:
        return models.estimates(metric)[which[0]]
    if np.isnan(models.values(metric)[list(which)]).any():
        return Estimate.undefined(f"One of the two models has no value. {metric.undefined}")
    return models.gaps(metric, np.array(which[:1]), np.array(which[1:]))[0]


def _judged(gate: Gate, names: Sequence[str]) -> list[str]:
    for role, name in (("candidate", gate.candidate), ("reference", gate.reference)):
        if name is not None and not any(names):
            raise InputError(
                f"There is only one model here, so leave `{role}` out, or use /v1/metrics/comparison.", f"/gate/{role}"
            )
        if name is not None and name not in names:
            remedy = suggest(name, names)
            raise InputError(
                f"The gate names the unknown model {name[:60]!r}. {remedy}", f"/gate/{role}", **{role: names}
            )
    others = [name for name in names if name != gate.reference and gate.candidate in (None, name)]
    if len(others) != 1:
        remedy = suggest("?", (name for name in names if name != gate.reference))
        raise InputError(f"Set `candidate` to the model to judge, other than `reference`. {remedy}", "/gate/candidate")
    return others if gate.reference is None else [*others, gate.reference]
