"""Tables of figures with their intervals."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from tenfold.metrics import METRICS
from tenfold.reports.report import Cell, ReportTable
from tenfold.reports.wording import MISSING, figure, heading, number, probability, short, term
from tenfold.schemas import Difference, Estimate

MOST_ROWS = 100
_LONGEST_TEXT = 400

Entry = Estimate | Cell | str | float | None


def grid(
    title: str,
    header: Sequence[str],
    rows: Iterable[Sequence[Entry]],
    note: str = "",
    most: int = MOST_ROWS,
    longest: int = _LONGEST_TEXT,
) -> ReportTable:
    """Keeps the `most` first rows, and the columns that any of them fills. Texts are cut to the `longest`."""
    kept = list(islice(rows, most + 1))
    if len(kept) > most:
        note += f" Only the first {most} rows are here; the JSON result has them all."
    kept = kept[:most]
    columns = [column for column in range(len(header)) if any(row[column] is not None for row in kept)]
    numeric = [not any(isinstance(row[column], str) for row in kept) for column in columns]
    cells = [[_cell(row[column], longest) for column in columns] for row in kept]
    bounded = any(isinstance(entry, Estimate) and figure(entry)[1] for row in kept for entry in row)
    return ReportTable(title, [header[column] for column in columns], cells, note, numeric, bounded)


def _cell(entry: Entry, longest: int) -> Cell:
    if isinstance(entry, Estimate):
        return Cell(*figure(entry), entry.reason)
    if isinstance(entry, str):
        return Cell(short(entry, longest))
    return entry if isinstance(entry, Cell) else Cell(MISSING if entry is None else number(entry))


def figures_table(
    title: str, corner: str, rows: Sequence[tuple[str, Mapping[str, Entry]]], note: str = "", first: str = ""
) -> ReportTable:
    """A row for each name, and a column for each figure that any of them has, beginning with `first`."""
    keys = sorted(dict.fromkeys(key for _, figures in rows for key in figures), key=lambda key: key != first)
    entries = ([name, *(figures.get(key) for key in keys)] for name, figures in rows)
    return grid(title, [corner, *map(heading, keys)], entries, note)


def metrics_grid(metrics: Mapping[str, Estimate], beside: Mapping[str, Mapping[str, float | None]]) -> ReportTable:
    """One model's metrics, with other values of them to compare with."""
    rows = (
        [
            heading(name),
            estimate,
            *(values.get(name) for values in beside.values()),
            None if estimate.p_value is None else Cell(probability(estimate.p_value)),
            METRICS[name].description,
        ]
        for name, estimate in metrics.items()
    )
    return grid("Metrics", ["Metric", "Estimate", *beside, "p", "Meaning"], rows)


def differences_grids(differences: Sequence[Difference], metric: str, leader: str) -> list[ReportTable]:
    """Every test of the main `metric`, however many, and then those of the others. The `leader`'s pairs come first."""
    differences = sorted(differences, key=lambda each: leader not in (each.a, each.b))

    def row(each: Difference, *between: str) -> list[Entry]:
        tests = (None if p is None else Cell(probability(p)) for p in (each.p_value, each.p_adjusted))
        return [f"{short(each.a)} − {short(each.b)}", *between, each, *tests]

    main = [row(each) for each in differences if each.metric == metric]
    others = (row(each, heading(each.metric)) for each in differences if each.metric != metric)
    note = "Paired on the same rows. The adjusted p-value allows for the number of pairs; the interval does not."
    return [
        grid(f"Differences in {term(metric)}", ["Pair", "Difference", "p", "Adjusted p"], main, note, len(main)),
        grid("Differences in the other metrics", ["Pair", "Metric", "Difference", "p", "Adjusted p"], others, most=40),
    ]
