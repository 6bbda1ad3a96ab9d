"""The long short-term memory cell."""

from typing import Any, Self

import keras
import numpy as np
from keras import ops

from rnn_nlp.layers.cell import (
    Gates,
    MatmulCell,
    Shape,
    State,
    Tensor,
    require_standard_gates,
    serializable,
)


@serializable
class LSTMCell(MatmulCell, kind="lstm"):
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
        self.add_matrices(input_shape, 4 * self.width, self._initial_bias)

    def _initial_bias(self, shape: Shape, dtype: str | None = None) -> Tensor:
        # A forget gate that starts open lets early gradients travel far.
        return ops.cast(np.repeat([0.0, self.forget_bias, 0.0, 0.0], self.width), dtype)

    def gates(self, projected: Tensor, state: State) -> Gates:
        sums = projected + ops.matmul(state[0], self.recurrent)
        write, forget, candidate, read = ops.split(sums, 4, axis=-1)
        return {
            "write": ops.sigmoid(write),
            "forget": ops.sigmoid(forget),
            "candidate": ops.tanh(candidate),
            "read": ops.sigmoid(read),
        }

    def step(self, projected: Tensor, state: State) -> tuple[Tensor, State]:
        gates = self.gates(projected, state)
        memory = gates["forget"] * state[1] + gates["write"] * gates["candidate"]
        hidden = gates["read"] * ops.tanh(memory)
        return hidden, (hidden, memory)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "forget_bias": self.forget_bias}
