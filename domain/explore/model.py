"""The five predictors: a logistic regression each, held near its prior while there is little to learn from. Pure."""

import math

import numpy as np

from domain.explore.arrays import Floats
from domain.explore.features import FIXED, NAMES, PRIORS, TARGETS

Weights = dict[str, dict[str, float]]  # by target and feature

_L2_PENALTY = 2.0
_FEWEST_OUTCOMES = 20
_MAX_STEPS = 30
_MAX_EXPONENT = 700  # `exp` of more overflows


def _prior(target: str) -> dict[str, float]:
    rate = TARGETS[target][1]
    return PRIORS | {"bias": math.log(rate / (1 - rate)), f"habit_{target}": 1.0}


def _probabilities(log_odds: Floats) -> Floats:
    odds_against: Floats = np.exp(np.minimum(-log_odds, _MAX_EXPONENT))
    return 1 / (1 + odds_against)


def _losses(log_odds: Floats, outcomes: Floats) -> Floats:
    return np.logaddexp(0, log_odds) - outcomes * log_odds


class Model:
    def __init__(self, weights: Weights | None = None) -> None:
        """What `weights` lacks, such as a feature that is newer than they are, keeps its prior."""
        given = {target: _prior(target) | (weights or {}).get(target, {}) for target in TARGETS}
        self.matrix: Floats = np.array([[given[target][name] for target in TARGETS] for name in NAMES])

    @property
    def weights(self) -> Weights:
        return {target: dict(zip(NAMES, self.matrix[:, at].tolist(), strict=True)) for at, target in enumerate(TARGETS)}

    def predict(self, features: Floats) -> Floats:
        """A row for each post, and a column for each target."""
        return _probabilities(self.matrix.T @ features.T).T  # as the features lie in memory

    def loss(self, features: Floats, outcomes: Floats) -> float:
        """Log loss, which is lowest for probabilities that are both sharp and calibrated."""
        return float(_losses(features @ self.matrix, outcomes).mean())


def fit(features: Floats, outcomes: Floats) -> Model:
    model = Model()
    for at in range(len(TARGETS)):
        # Of something that hardly ever happens, only the rate can be learnt; other weights would be noise.
        is_seen = outcomes[:, at].sum() >= _FEWEST_OUTCOMES
        free = np.array([name not in FIXED if is_seen else name == "bias" for name in NAMES])
        from_priors = features @ model.matrix[:, at]
        model.matrix[free, at] += _correction(features[:, free], from_priors, outcomes[:, at])
    return model


def _correction(features: Floats, offset: Floats, outcomes: Floats) -> Floats:
    """By Newton's method, with steps halved until they help."""

    def cost(weights: Floats) -> float:
        return float(_losses(offset + features @ weights, outcomes).sum() + _L2_PENALTY / 2 * weights @ weights)

    weights: Floats = np.zeros(features.shape[1])
    for _ in range(_MAX_STEPS):
        predicted, before = _probabilities(offset + features @ weights), cost(weights)
        gradient = features.T @ (predicted - outcomes) + _L2_PENALTY * weights
        hessian = (features.T * (predicted * (1 - predicted))) @ features + _L2_PENALTY * np.eye(len(weights))
        step = np.linalg.solve(hessian, gradient)
        while (after := cost(weights - step)) > before and np.abs(step).max() > 1e-9:
            step /= 2
        weights = weights - step
        if before - after < 1e-4:
            break
    return weights
