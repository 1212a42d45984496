"""What a request has cost, from its tokens and list prices. It needs the `cost-estimator` extra and Python 3.11."""

from .plugin import CostEstimate, CostEstimateEvent, GenAIPricesEstimator, ModelCostEstimate, ModelPrice

__all__ = ["CostEstimate", "CostEstimateEvent", "GenAIPricesEstimator", "ModelCostEstimate", "ModelPrice"]
