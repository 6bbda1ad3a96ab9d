"""The gated recurrent unit."""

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
class GRUCell(MatmulCell, kind="gru"):
    """Gated recurrent unit (Cho et al., 2014). The state is (hidden,).

    With `reset_after` the reset gate scales the recurrent matmul's result, which needs one
    matmul a step; without, it scales the matmul's input, which needs two.
    """

    def __init__(self, width: int, reset_after: bool = True, **kwargs: Any) -> None:
        super().__init__(width, **kwargs)
        self.reset_after = reset_after

    @classmethod
    def from_keras(cls, layer: keras.layers.GRU) -> Self:
        """A cell with the weights of a built `keras.layers.GRU`."""
        require_standard_gates(layer)
        kernel, recurrent, bias = layer.get_weights()
        cell = cls(layer.units, reset_after=layer.reset_after)
        cell.build((None, len(kernel)))
        gates = [2 * layer.units]
        if layer.reset_after:
            # Only the candidate's recurrent bias passes the reset gate; the rest just add.
            gate_bias, candidate_bias = np.split(bias[1], gates)
            merged = bias[0] + np.pad(gate_bias, (0, layer.units))
            cell.set_weights([kernel, merged, recurrent, candidate_bias])
        else:
            cell.set_weights([kernel, bias, *np.split(recurrent, gates, axis=1)])
        return cell

    def build(self, input_shape: Shape) -> None:
        width = self.width
        self.kernel = self.add_weight((input_shape[-1], 3 * width), "glorot_uniform", name="kernel")
        self.bias = self.add_weight((3 * width,), self._initial_bias, name="bias")
        gates = 3 if self.reset_after else 2
        self.recurrent = self.add_weight((width, gates * width), "orthogonal", name="recurrent")
        if self.reset_after:
            self.candidate_bias = self.add_weight((width,), "zeros", name="candidate_bias")
        else:
            self.candidate = self.add_weight((width, width), "orthogonal", name="candidate")

    def _initial_bias(self, shape: Shape, dtype: str | None = None) -> Tensor:
        # With every update gate at one half, no unit would start with a memory of over two steps.
        slow = np.linspace(4, 1, -(-self.width // 8))
        return ops.cast(np.pad(slow, (0, 3 * self.width - len(slow))), dtype)

    def gates(self, projected: Tensor, state: State) -> Gates:
        (hidden,) = state
        x_update, x_reset, x_new = ops.split(projected, 3, axis=-1)
        carried = ops.split(ops.matmul(hidden, self.recurrent), 2 + self.reset_after, axis=-1)
        update = ops.sigmoid(x_update + carried[0])
        reset = ops.sigmoid(x_reset + carried[1])
        if self.reset_after:
            h_new = reset * (carried[2] + self.candidate_bias)
        else:
            h_new = ops.matmul(reset * hidden, self.candidate)
        return {"update": update, "reset": reset, "candidate": ops.tanh(x_new + h_new)}

    def step(self, projected: Tensor, state: State) -> tuple[Tensor, State]:
        gates = self.gates(projected, state)
        hidden = gates["candidate"] + gates["update"] * (state[0] - gates["candidate"])
        return hidden, (hidden,)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "reset_after": self.reset_after}
