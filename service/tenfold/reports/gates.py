"""A gate's verdict in words, with a chart of each limit and a table of every check."""

from collections import Counter
from collections.abc import Callable

from tenfold.evaluation.review.schemas import GateResult, RuleVerdict
from tenfold.reports import charts
from tenfold.reports.report import Cell, Chart, ReportContext, ReportTable
from tenfold.reports.tables import Entry, grid
from tenfold.reports.wording import count, heading, joined, number, only, quoted, short, term
from tenfold.schemas import Estimate

_ORDER = {"fail": 0, "inconclusive": 1, "pass": 2}
_PAST = {"fail": "failed", "inconclusive": "inconclusive", "pass": "passed"}
_MOST_CHARTS = 4


def gate_finding(gate: GateResult) -> list[str]:
    who, total = quoted(gate.candidate) if gate.candidate else "The model", len(gate.rules)
    if gate.verdict == "pass":
        return [f"{who} passes the gate.", _told(gate.rules[0], gate) if total == 1 else "Every check holds."]
    deciding = [each for each in gate.rules if each.verdict == gate.verdict]
    share = f" on {len(deciding)} of {count(total, 'check')}" if total > 1 else ""
    if gate.verdict == "fail":
        return [f"{who} fails the gate{share}.", _told(deciding[0], gate)]
    hardest = max(deciding, key=lambda each: (each.rows_needed or float("inf")) / each.n)
    more = (
        hardest.rows_needed
        and f"About {hardest.rows_needed:,} such rows should settle this check; there are {hardest.n:,}."
    )
    headline = (
        f"The gate is inconclusive{share}: this data neither passes nor fails {who if gate.candidate else 'the model'}."
    )
    return [headline, f"{_told(hardest, gate)} {more or hardest.reason}"]


def _told(rule: RuleVerdict, gate: GateResult) -> str:
    what = _figure_name(rule, gate)
    if rule.segment:
        what = f"For {quoted(rule.segment.description)}, {_figure_name(rule, gate, term)}"
    if rule.value is None:
        return f"{what} is undefined."
    end, bound = ("best", rule.best_case) if rule.verdict == "fail" else ("worst", rule.bound)
    shown = [number(each, _digits(rule)) for each in (rule.value, bound)]
    reach = "" if bound is None else f", and at {end} {shown[1]}"
    return f"{what} is {shown[0]}{reach}. It must be {_limit(rule)}."


def _digits(rule: RuleVerdict) -> int:
    """Enough to tell each figure from the limit."""
    others = [each for each in (rule.value, rule.bound, rule.best_case) if each not in (None, rule.limit)]
    apart = (n for n in range(3, 8) if all(number(each, n) != number(rule.limit, n) for each in others))
    return next(apart, 8)


def _figure_name(rule: RuleVerdict, gate: GateResult, spell: Callable[[str], str] = heading) -> str:
    return spell(rule.metric) + ("" if rule.margin is None else f" minus that of {quoted(gate.reference)}")


def _limit(rule: RuleVerdict) -> str:
    if rule.margin == 0:
        return "above 0" if rule.higher_passes else "below 0"
    return f"at {'least' if rule.higher_passes else 'most'} {rule.limit:g}".replace(" -", " −")


def _where(rule: RuleVerdict) -> str:
    return rule.segment.description if rule.segment else "all rows"


def gate_charts(gate: GateResult) -> list[Chart]:
    """One for each limit, beginning with those that decide the verdict."""
    limits: dict[tuple[str, str], list[RuleVerdict]] = {}
    for rule in sorted(gate.rules, key=lambda each: _ORDER[each.verdict]):
        limits.setdefault((_figure_name(rule, gate), _limit(rule)), []).append(rule)
    return [
        Chart(
            f"gate-{place}",
            f"Gate: {term(rules[0].metric)} {'difference ' * (rules[0].margin is not None)}{limit}",
            "The dashed line is the limit. A check passes if its whole bar is on the good side, and fails if it is all "
            "on the other." + only(charts.MOST_BARS, len(rules), "most pressing"),
            charts.intervals([(f"{_where(each)}: {each.verdict}", _bar(each)) for each in rules], name, rules[0].limit),
        )
        for place, ((name, limit), rules) in enumerate(list(limits.items())[:_MOST_CHARTS], 1)
    ]


def _bar(rule: RuleVerdict) -> Estimate:
    ends = (rule.bound, rule.best_case) if rule.higher_passes else (rule.best_case, rule.bound)
    return Estimate.of(rule.value, *ends)


def gate_table(gate: GateResult, source: ReportContext) -> ReportTable:
    def row(rule: RuleVerdict) -> list[Entry]:
        figures = (Cell(number(each, _digits(rule))) for each in (rule.value, rule.bound, rule.best_case))
        needed = Cell(number(rule.rows_needed), reason=rule.reason) if rule.verdict == "inconclusive" else None
        check = f"{_figure_name(rule, gate)}: {_limit(rule)}"
        return [check, short(_where(rule)), rule.verdict, *figures, Cell(f"{rule.n:,}"), needed]

    verdicts = Counter(_PAST[each.verdict] for each in gate.rules)
    return grid(
        f"Gate: {count(len(gate.rules), 'check')}, {joined([f'{n} {word}' for word, n in verdicts.items()])}",
        ["Check", "On", "Verdict", "Estimate", "At worst", "At best", "Rows", "Rows needed"],
        map(row, sorted(gate.rules, key=lambda each: _ORDER[each.verdict])),
        f"The bounds are one-sided, at {source.confidence * 100:g}%. The best case allows for the number of checks.",
    )
