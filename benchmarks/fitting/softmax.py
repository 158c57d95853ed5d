"""Fits weights so that, in each group of candidates, the right ones get the most probability."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Group:
    api: str
    candidates: list[dict[str, float]]
    right: list[bool]
    weight: float = 1.0
    is_question: bool = False


def fit(groups, prior, steps=80):
    """Full-batch Adam on the log-likelihood, with a Gaussian `prior`. Nothing is random, so a run can be repeated."""
    seen = {name for group in groups for each in group.candidates for name, value in each.items() if value}
    names = sorted({*seen, *prior.means})
    number = {name: at for at, name in enumerate(names)}
    candidates = [each for group in groups for each in group.candidates]
    cells = [(row, number[name], value) for row, each in enumerate(candidates) for name, value in each.items() if value]
    rows, columns, values = (np.array(column) for column in zip(*cells, strict=True))
    sizes = np.array([len(group.candidates) for group in groups])
    starts, owner = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(groups)), sizes)
    right = np.array([each for group in groups for each in group.right])
    weight = np.array([group.weight for group in groups])[owner]

    def softmax(scores):
        powers = np.exp(scores - np.maximum.reduceat(scores, starts)[owner])
        return powers / np.add.reduceat(powers, starts)[owner]

    centre = np.array([prior.means.get(name, 0.0) for name in names])
    penalty = np.array([prior.penalty if name in prior.means else prior.other_penalty for name in names])
    weights, (mean, variance) = centre.copy(), np.zeros((2, len(names)))
    for step in range(1, steps + 1):
        scores = np.bincount(rows, weights[columns] * values, len(candidates))
        excess = (softmax(scores) - softmax(np.where(right, scores, -1e9))) * weight
        gradient = np.bincount(columns, excess[rows] * values, len(names)) + penalty * (weights - centre)
        mean, variance = 0.8 * mean + 0.2 * gradient, 0.99 * variance + 0.01 * gradient**2
        rate = 0.15 * min(1, 2 - 2 * step / (steps + 1))
        weights -= rate * mean / (1 - 0.8**step) / (np.sqrt(variance / (1 - 0.99**step)) + 1e-8)
    return {name: round(float(value), 2) for name, value in zip(names, weights, strict=True) if abs(value) >= 0.02}
