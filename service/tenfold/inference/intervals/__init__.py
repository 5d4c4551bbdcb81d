"""Confidence intervals: one method for each family of metrics, and the bootstrap."""
