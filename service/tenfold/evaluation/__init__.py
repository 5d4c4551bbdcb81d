"""The requests that are answered at once, from predictions that the caller already has."""

from tenfold.evaluation import bias_variance, classification, comparison, regression, scores
from tenfold.evaluation.endpoint import Endpoint

ENDPOINTS: dict[str, Endpoint] = {
    module.ENDPOINT.name: module.ENDPOINT for module in (classification, regression, comparison, scores, bias_variance)
}

__all__ = ["ENDPOINTS", "Endpoint"]
