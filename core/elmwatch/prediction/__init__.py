"""A verdict for each row of a table, for `elmwatch predict` and the service alike."""

from elmwatch.prediction.predictor import Predictor
from elmwatch.prediction.verdicts import Prediction

__all__ = ["Prediction", "Predictor"]
