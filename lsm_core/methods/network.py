"""Tang et al.'s back-propagation network: one logistic hidden layer, one logistic output, and factor weights.

A validated map trains ninety of these, so the loss and its L-BFGS minimiser are compiled together.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lsm_core.runtime.arrays import Array
from lsm_core.runtime.compiled import fast_exp, vector_kernel

# Without the penalty, what is left of the random start counts towards the factor weights.
PENALTY = 1e-3
_MOST_HIDDEN = 41
_MOST_STEPS = 500
_MEMORY = 10
_SETTLED_GRADIENT = 3e-5


@dataclass(frozen=True)
class Network:
    """`parameters` holds the input weights, the output weights, the hidden thresholds and the output threshold."""

    inputs: int
    hidden: int
    parameters: Array

    @staticmethod
    def train(inputs: Array, targets: Array, random: np.random.Generator) -> Network:
        """`inputs` is of shape (inputs, cells) and standardised; `targets` are 0 or 1."""
        count = len(inputs)
        hidden = min(2 * count + 1, _MOST_HIDDEN)
        first, second = np.sqrt(6 / (count + hidden)), np.sqrt(6 / (hidden + 1))
        start = [
            random.uniform(-first, first, count * hidden),
            random.uniform(-second, second, hidden),
            np.zeros(hidden + 1),
        ]
        parameters = np.concatenate(start)
        _minimise(parameters, np.ascontiguousarray(inputs, np.float32), targets.astype(np.float32), hidden)
        return Network(count, hidden, parameters)

    @property
    def input_weights(self) -> Array:
        return self.parameters[: self.inputs * self.hidden].reshape(self.hidden, self.inputs).T

    @property
    def output_weights(self) -> Array:
        return self.parameters[self.inputs * self.hidden : (self.inputs + 1) * self.hidden, None]

    def predict(self, inputs: Array) -> Array:
        outputs = np.empty(inputs.shape[1], np.float32)
        for start in range(0, len(outputs), 1024):
            tile = np.ascontiguousarray(inputs[:, start : start + 1024], np.float32)
            _forward(
                self.parameters, tile, np.empty((self.hidden, tile.shape[1]), np.float32), outputs[start : start + 1024]
            )
        return outputs


def input_importance(input_weights: Array, output_weights: Array) -> Array:
    """Tang's ST of Eq. 12 to 16, which sums to the number of inputs. Shapes: (inputs, hidden) and (hidden, outputs)."""
    live = np.abs(input_weights).sum(axis=0) > 0
    first, second = np.abs(input_weights[:, live]), np.abs(output_weights[live])
    if not second.sum(axis=0).all():
        return np.ones(len(input_weights))
    return np.asarray(len(first) * (first / first.sum(axis=0)) @ (second / second.sum(axis=0)).mean(axis=1))


@vector_kernel
def _logistic(values: Array) -> None:
    for cell in range(len(values)):
        values[cell] = np.float32(1) / (np.float32(1) + fast_exp(-values[cell]))


@vector_kernel
def _forward(parameters: Array, inputs: Array, activations: Array, outputs: Array) -> None:
    count, hidden = len(inputs), len(activations)
    outputs[:] = -parameters[-1]
    for node in range(hidden):
        activation = activations[node]
        activation[:] = -parameters[(count + 1) * hidden + node]
        for source in range(count):
            weight = np.float32(parameters[node * count + source])
            for cell in range(len(outputs)):
                activation[cell] += weight * inputs[source, cell]
        _logistic(activation)
        weight = np.float32(parameters[count * hidden + node])
        for cell in range(len(outputs)):
            outputs[cell] += weight * activation[cell]
    _logistic(outputs)


@vector_kernel
def loss_and_gradient(parameters: Array, inputs: Array, targets: Array, activations: Array, gradient: Array) -> float:
    """Mean squared error plus the penalty on the weights. The gradient comes from back-propagation."""
    count, hidden, cells = len(inputs), len(activations), len(targets)
    one, errors = np.float32(1), np.empty(cells, np.float32)
    _forward(parameters, inputs, activations, errors)
    loss, total = 0.0, np.float32(0)
    for cell in range(cells):
        output = errors[cell]
        loss += float(output - targets[cell]) ** 2 / cells
        errors[cell] = (output - targets[cell]) * output * (one - output) * np.float32(2 / cells)
        total += errors[cell]
    gradient[-1] = -total
    for node in range(hidden):
        activation, weight = activations[node], np.float32(parameters[count * hidden + node])
        to_weight, to_threshold = np.float32(0), np.float32(0)
        for cell in range(cells):
            part = errors[cell] * activation[cell]
            activation[cell] = part * weight * (one - activation[cell])
            to_weight += part
            to_threshold += activation[cell]
        gradient[count * hidden + node], gradient[(count + 1) * hidden + node] = to_weight, -to_threshold
        for source in range(count):
            total = np.float32(0)
            for cell in range(cells):
                total += activation[cell] * inputs[source, cell]
            gradient[node * count + source] = total
    for index in range((count + 1) * hidden):
        loss += PENALTY * parameters[index] ** 2
        gradient[index] += 2 * PENALTY * parameters[index]
    return loss


@vector_kernel
def _dot(first: Array, second: Array) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@vector_kernel
def _add(target: Array, times: float, source: Array) -> None:
    for index in range(len(target)):
        target[index] += times * source[index]


@vector_kernel
def _minimise(parameters: Array, inputs: Array, targets: Array, hidden: int) -> None:
    """L-BFGS with a backtracking line search, in place. 2.1 times as fast as SciPy's (benchmarks/own_code.py)."""
    size = len(parameters)
    activations = np.empty((hidden, len(targets)), np.float32)
    moves, changes = np.empty((_MEMORY, size)), np.empty((_MEMORY, size))
    gradient, new_gradient, direction, shares = np.empty(size), np.empty(size), np.empty(size), np.empty(_MEMORY)
    loss, stored, scale = loss_and_gradient(parameters, inputs, targets, activations, gradient), 0, 1.0
    for _ in range(_MOST_STEPS):
        if _dot(gradient, gradient) < _SETTLED_GRADIENT**2:
            return
        direction[:] = 0.0
        _add(direction, -1.0, gradient)
        for age in range(stored - 1, max(stored - _MEMORY, 0) - 1, -1):
            slot = age % _MEMORY
            shares[slot] = _dot(moves[slot], direction) / _dot(moves[slot], changes[slot])
            _add(direction, -shares[slot], changes[slot])
        _add(direction, scale - 1, direction)
        for age in range(max(stored - _MEMORY, 0), stored):
            slot = age % _MEMORY
            _add(
                direction, shares[slot] - _dot(changes[slot], direction) / _dot(moves[slot], changes[slot]), moves[slot]
            )
        slope, step = _dot(gradient, direction), 1.0
        _add(parameters, step, direction)
        new_loss = loss_and_gradient(parameters, inputs, targets, activations, new_gradient)
        while new_loss > loss + 1e-4 * step * slope:
            step /= 2
            _add(parameters, -step, direction)
            if step < 1e-3:  # What is left to gain is below float32's rounding.
                return
            new_loss = loss_and_gradient(parameters, inputs, targets, activations, new_gradient)
        curvature = step * (_dot(direction, new_gradient) - slope)
        if curvature > 1e-14:
            slot = stored % _MEMORY
            for index in range(size):
                moves[slot, index], changes[slot, index] = (
                    step * direction[index],
                    new_gradient[index] - gradient[index],
                )
            stored, scale = stored + 1, curvature / _dot(changes[slot], changes[slot])
        else:
            scale *= 2
        loss, gradient, new_gradient = new_loss, new_gradient, gradient
