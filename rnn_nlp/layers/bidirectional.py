"""A cell run in both directions."""

from typing import Any

from keras import ops

from rnn_nlp.layers.cell import Cell, Shape, State, Tensor, serializable
from rnn_nlp.layers.recurrent import CellWrapper, Recurrent


@serializable
class Bidirectional(CellWrapper):
    """Runs `cell` forward and a fresh copy backward (Schuster and Paliwal, 1997).

    Outputs are joined to twice the cell's width. The forward state comes first.
    """

    def __init__(self, cell: Cell, **kwargs: Any) -> None:
        super().__init__(**{"dtype": cell.dtype_policy, **kwargs})
        twin = type(cell).from_config({**cell.get_config(), "name": f"{cell.name}_backward"})
        self.forward = Recurrent(cell, name="forward")
        self.backward = Recurrent(twin, reverse=True, name="backward")
        self.cell = cell
        self.width = 2 * cell.width

    @property
    def state_size(self) -> tuple[int, ...]:
        return 2 * self.cell.state_size

    def build(self, inputs_shape: Shape) -> None:
        self.forward.build(inputs_shape)
        self.backward.build(inputs_shape)

    def call(
        self, inputs: Tensor, mask: Tensor | None = None, initial_state: State | None = None
    ) -> tuple[Tensor, State]:
        first, second = (None, None) if initial_state is None else self._halves(initial_state)
        ahead, first = self.forward(inputs, mask=mask, initial_state=first)
        behind, second = self.backward(inputs, mask=mask, initial_state=second)
        return ops.concatenate([ahead, behind], axis=-1), (*first, *second)

    def step(self, ahead: Tensor, behind: Tensor, state: State) -> tuple[Tensor, Tensor, State]:
        """One step of each direction: on the n-th input from the start, and from the end."""
        first, second = self._halves(state)
        ahead, first = self.forward.step(ahead, first)
        behind, second = self.backward.step(behind, second)
        return ahead, behind, (*first, *second)

    def _halves(self, state: State) -> tuple[State, State]:
        return tuple(state[: len(state) // 2]), tuple(state[len(state) // 2 :])
