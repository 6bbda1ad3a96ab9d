"""The LSTM with coupled input and forget gates, and a projection."""

from typing import Any

import numpy as np
from keras import ops

from rnn_nlp.layers.cell import Gates, MatmulCell, Shape, State, Tensor, serializable


@serializable
class CIFGCell(MatmulCell, kind="cifg"):
    """Writes as much as it forgets (Greff et al., 2017), as in Gboard (Hard et al., 2018).

    Its `memory` cells, by default twice `width`, are projected to `width`. The state is
    (hidden, memory).
    """

    def __init__(self, width: int, memory: int | None = None, **kwargs: Any) -> None:
        super().__init__(width, **kwargs)
        self.memory = memory or 2 * width

    @property
    def state_size(self) -> tuple[int, ...]:
        return (self.width, self.memory)

    def build(self, input_shape: Shape) -> None:
        self.add_matrices(input_shape, 3 * self.memory, self._initial_bias)
        self.projection = self.add_weight(
            (self.memory, self.width), "orthogonal", name="projection"
        )

    def _initial_bias(self, shape: Shape, dtype: str | None = None) -> Tensor:
        # A gate that forgets little also writes little, so the cells start with unlike memories.
        return ops.cast(np.pad(np.linspace(-1, 2, self.memory), (0, 2 * self.memory)), dtype)

    def gates(self, projected: Tensor, state: State) -> Gates:
        sums = projected + ops.matmul(state[0], self.recurrent)
        forget, candidate, read = ops.split(sums, 3, axis=-1)
        return {
            "forget": ops.sigmoid(forget),
            "candidate": ops.tanh(candidate),
            "read": ops.sigmoid(read),
        }

    def step(self, projected: Tensor, state: State) -> tuple[Tensor, State]:
        gates = self.gates(projected, state)
        memory = gates["candidate"] + gates["forget"] * (state[1] - gates["candidate"])
        hidden = ops.matmul(gates["read"] * ops.tanh(memory), self.projection)
        return hidden, (hidden, memory)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "memory": self.memory}
