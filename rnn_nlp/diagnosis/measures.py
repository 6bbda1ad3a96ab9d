"""The measurements. Inputs are one sequence, as (time, width). Distance 0 is its last step."""

from typing import Any

import keras
import numpy as np
from keras import ops
from scipy.sparse.linalg import svds

from rnn_nlp.layers import Cell
from rnn_nlp.layers.cell import State, Tensor
from rnn_nlp.training import backend
from rnn_nlp.training.network import join_state, split_state

# A value this close to a bound, as a share of its range, passes under a fifth of the gradient.
_SATURATED = 0.05
_MOST_CUTS = 48
_LARGEST_FOR_FULL_SVD = 128


def gradient_norms(layer: keras.Layer, inputs: np.ndarray) -> np.ndarray:
    """The norm of the summed final output's gradient by each input."""

    def total(values: list[Tensor]) -> tuple[Tensor, tuple[()]]:
        return ops.sum(layer(values[0])[0][:, -1]), ()

    (gradient,) = backend.with_gradients(total, [ops.convert_to_tensor(inputs[None])])[1]
    return np.linalg.norm(ops.convert_to_numpy(gradient)[0, ::-1].astype(float), axis=1)


def changes_without_the_past(layer: keras.Layer, inputs: np.ndarray) -> dict[int, float]:
    """For some counts: how far the final output moves if only that many last inputs are read."""
    time = len(inputs)
    counts = np.unique(np.geomspace(1, time, _MOST_CUTS).round().astype(int))
    mask = np.arange(time) >= time - counts[:, None]
    outputs, _ = layer(np.repeat(inputs[None], len(counts), axis=0), mask=ops.array(mask))
    last = ops.convert_to_numpy(outputs[:, -1]).astype(float)
    changes = np.linalg.norm(last - last[-1], axis=1) / (np.linalg.norm(last[-1]) + 1e-30)
    return dict(zip(counts.tolist(), changes.tolist(), strict=True))


def spectral_radius(cell: Cell) -> float | None:
    """The largest of the recurrent matrices of the gates. None if they are not square."""
    if not hasattr(cell, "recurrent"):
        return None
    matrix = ops.convert_to_numpy(cell.recurrent)
    # A cell with a projection goes from its memory to the gates by way of that.
    if hasattr(cell, "projection"):
        matrix = ops.convert_to_numpy(cell.projection) @ matrix
    rows, columns = matrix.shape
    if columns % rows:
        return None
    blocks = np.split(matrix, columns // rows, axis=1)
    blocks += [ops.convert_to_numpy(cell.candidate)] if hasattr(cell, "candidate") else []
    return float(np.abs(np.linalg.eigvals(np.stack(blocks))).max())


class Trajectory:
    """The states that a cell goes through on some inputs."""

    def __init__(self, cell: Cell, inputs: np.ndarray) -> None:
        self._cell = cell
        self._projected = ops.convert_to_numpy(cell.project(ops.convert_to_tensor(inputs)))
        states = [cell.initial_state(1)]
        for row in self._projected[:-1]:
            states.append(cell.step(ops.convert_to_tensor(row[None]), states[-1])[1])
        # Before each step.
        self._states = np.concatenate([ops.convert_to_numpy(join_state(one)) for one in states])

    def saturation(self) -> dict[str, float]:
        """For each gate, the share of its values that are at a bound."""
        gates = self._cell.gates(ops.array(self._projected), self._parts(ops.array(self._states)))
        shares = {}
        for name, tensor in gates.items():
            values = ops.convert_to_numpy(tensor)
            values = (values + 1) / 2 if name.endswith("candidate") else values
            shares[name] = float(np.mean(np.minimum(values, 1 - values) < _SATURATED))
        return shares

    def jacobian_norms(self) -> np.ndarray:
        """The spectral norm of the last state's Jacobian by the state at each distance."""
        size = self._states.shape[1]

        def pulled(product: Tensor, projected: Tensor, state: Tensor) -> Tensor:
            """product @ the step's Jacobian, with a copy of the step for each of its rows."""

            def total(values: list[Tensor]) -> tuple[Tensor, Any]:
                _, following = self._cell.step(ops.tile(projected, (size, 1)), self._parts(*values))
                return ops.sum(join_state(following) * product), ()

            return backend.with_gradients(total, [ops.tile(state, (size, 1))])[1][0]

        product, norms = np.eye(size, dtype=np.float32), [1.0]
        pull = backend.compiled(pulled, product, self._projected[:1], self._states[:1])
        for projected, state in zip(self._projected[:0:-1], self._states[:0:-1], strict=True):
            product = np.asarray(pull(product, projected[None], state[None]))
            norm = _spectral_norm(product)
            norms.append(min(norms[-1] * norm, 1e300))
            # The scale is kept apart, since the product would soon leave float32's range.
            product = product / np.float32(norm or 1)
        return np.array(norms)

    def _parts(self, state: Tensor) -> State:
        return split_state(state, self._cell.state_size)


def _spectral_norm(matrix: np.ndarray) -> float:
    if len(matrix) <= _LARGEST_FOR_FULL_SVD or not matrix.any():
        return float(np.linalg.norm(matrix, 2))
    return float(svds(matrix, 1, tol=1e-2, return_singular_vectors=False, rng=0)[0])
