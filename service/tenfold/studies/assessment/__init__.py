"""Splits and predictions to estimates with honest intervals, for every study that resamples."""

from tenfold.studies.assessment.assessment import Assessment, assess
from tenfold.studies.assessment.design import ResamplingDesign

__all__ = ["Assessment", "ResamplingDesign", "assess"]
