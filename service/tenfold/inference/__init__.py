"""Confidence intervals, paired tests and multiplicity adjustments. Nothing else makes them."""
