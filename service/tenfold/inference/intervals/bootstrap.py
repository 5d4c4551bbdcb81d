"""Figures recomputed on resamples of the design's units."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

from tenfold.arrays import Floats, generator
from tenfold.inference.distributions import critical
from tenfold.inference.intervals.scales import Bounds
from tenfold.inference.sampling import SamplingDesign
from tenfold.metrics.compiled import side_by_side

_BATCH_CELLS = 100_000
_STREAMS = 8


def replicate(
    figures: Callable[[Floats], Sequence[Floats]], design: SamplingDesign, rounds: int, seed: int, cells: int = 0
) -> list[Floats]:
    """Each figure in each round. `figures` takes rounds by row weights, and touches `cells` numbers a round."""
    cells = max(cells, design.rows)
    size = max(1, _BATCH_CELLS // cells)
    batches = [min(size, rounds - start) for start in range(0, rounds, size)]

    def run(stream: int) -> list[Sequence[Floats]]:
        rng = generator(seed, "bootstrap", stream)
        return [figures(design.draw(rng, batch)) for batch in batches[stream::_STREAMS]]

    streams = side_by_side(run, range(min(_STREAMS, len(batches))), rounds * cells // 40)
    return [np.concatenate(parts) for parts in zip(*(batch for stream in streams for batch in stream), strict=True)]


def percentile_bounds(values: Floats, design: SamplingDesign, confidence: float) -> Bounds:
    """Percentiles, moved outwards for the narrowness of a bootstrap of few units (Hesterberg)."""
    values = values[np.isfinite(values)]
    if not len(values):
        return Bounds(np.nan, np.nan, "bootstrap")
    df = max(design.effective - 1, 1)
    tail = special.ndtr(-critical(confidence, df) * np.sqrt(1 + 1 / df))
    lower, upper = np.quantile(values, [tail, 1 - tail])
    return Bounds(lower, upper, "bootstrap")
