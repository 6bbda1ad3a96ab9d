"""The long short-term memory cell."""

from typing import Any, Self

import keras
import numpy as np
from keras import ops

from rnn_nlp.layers.cell import Cell, Shape, State, Tensor, require_standard_gates, serializable


@serializable
class LSTMCell(Cell, kind="lstm"):
    """LSTM with a forget gate (Gers et al., 2000). The state is (hidden, memory)."""

    def __init__(self, width: int, forget_bias: float = 1.0, **kwargs: Any) -> None:
        super().__init__(width, **kwargs)
        self.forget_bias = forget_bias

    @classmethod
    def from_keras(cls, layer: keras.layers.LSTM) -> Self:
        """A cell with the weights of a built `keras.layers.LSTM`."""
        require_standard_gates(layer)
        weights = layer.get_weights()
        cell = cls(layer.units)
        cell.build((None, len(weights[0])))
        cell.set_weights(weights)
        return cell

    @property
    def state_size(self) -> tuple[int, ...]:
        return (self.width, self.width)

    def build(self, input_shape: Shape) -> None:
        gates = 4 * self.width
        self.kernel = self.add_weight((input_shape[-1], gates), "glorot_uniform", name="kernel")
        self.recurrent = self.add_weight((self.width, gates), "orthogonal", name="recurrent")
        self.bias = self.add_weight((gates,), self._initial_bias, name="bias")

    def _initial_bias(self, shape: Shape, dtype: str | None = None) -> Tensor:
        # A forget gate that starts open lets early gradients travel far.
        return ops.cast(np.repeat([0.0, self.forget_bias, 0.0, 0.0], self.width), dtype)

    def project(self, inputs: Tensor) -> Tensor:
        return ops.matmul(inputs, self.kernel) + self.bias

    def step(self, projected: Tensor, state: State) -> tuple[Tensor, State]:
        hidden, memory = state
        gates = projected + ops.matmul(hidden, self.recurrent)
        write, forget, candidate, read = ops.split(gates, 4, axis=-1)
        memory = ops.sigmoid(forget) * memory + ops.sigmoid(write) * ops.tanh(candidate)
        hidden = ops.sigmoid(read) * ops.tanh(memory)
        return hidden, (hidden, memory)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "forget_bias": self.forget_bias}
