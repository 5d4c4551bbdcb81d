"""An expected loss as noise, squared bias and variance."""

from tenfold.inference.decomposition.terms import (
    MajorityVote,
    Terms,
    as_terms,
    bounds_of,
    decompose,
    report_terms,
    with_noise,
)
from tenfold.inference.decomposition.uncertainty import BLOCKS, TermEstimate, over_models_and_rows, over_units
from tenfold.metrics.loss_terms import LOSSES, Loss, LossName, RowTerms, Sums, Truth

__all__ = [
    "BLOCKS",
    "LOSSES",
    "Loss",
    "LossName",
    "MajorityVote",
    "RowTerms",
    "Sums",
    "TermEstimate",
    "Terms",
    "Truth",
    "as_terms",
    "bounds_of",
    "decompose",
    "over_models_and_rows",
    "over_units",
    "report_terms",
    "with_noise",
]
