"""A cell run over a sequence."""

from typing import Any, Self

import keras
from keras import ops

from rnn_nlp.layers.cell import Cell, Shape, State, Tensor, serializable


class SequenceLayer(keras.Layer):
    """Maps (batch, time, input width) to (batch, time, width) and a flat tuple of states."""

    width: int

    @property
    def state_size(self) -> tuple[int, ...]:
        """The width of each part of the state."""
        raise NotImplementedError

    def compute_output_shape(self, inputs_shape: Shape) -> tuple[Shape, tuple[Shape, ...]]:
        batch, time, _ = inputs_shape
        return (batch, time, self.width), tuple((batch, size) for size in self.state_size)

    def compute_mask(self, inputs: Tensor, mask: Tensor | None = None) -> list[Tensor | None]:
        return [mask] + [None] * len(self.state_size)


class CellWrapper(SequenceLayer):
    """A sequence layer that is made from a cell, and saved with it."""

    cell: Cell

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "cell": keras.saving.serialize_keras_object(self.cell)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{**config, "cell": keras.saving.deserialize_keras_object(config["cell"])})


@serializable
class Recurrent(CellWrapper):
    """Runs a cell over time. Where the mask is false, the state passes and the output is zero."""

    def __init__(self, cell: Cell, reverse: bool = False, **kwargs: Any) -> None:
        super().__init__(**{"dtype": cell.dtype_policy, **kwargs})
        self.cell = cell
        self.reverse = reverse
        self.width = cell.width

    @property
    def state_size(self) -> tuple[int, ...]:
        return self.cell.state_size

    def build(self, inputs_shape: Shape) -> None:
        if not self.cell.built:
            self.cell.build((inputs_shape[0], inputs_shape[-1]))

    def call(
        self, inputs: Tensor, mask: Tensor | None = None, initial_state: State | None = None
    ) -> tuple[Tensor, State]:
        batch = ops.shape(inputs)[0]
        state = self.cell.initial_state(batch) if initial_state is None else tuple(initial_state)
        projected = self.cell.project(ops.swapaxes(inputs, 0, 1))
        if mask is not None:
            mask = ops.expand_dims(ops.swapaxes(ops.cast(mask, "bool"), 0, 1), -1)
        state, outputs = self.cell.sequence(projected, state, mask, self.reverse)
        if mask is not None:
            outputs *= ops.cast(mask, outputs.dtype)
        return ops.swapaxes(outputs, 0, 1), state

    def step(self, inputs: Tensor, state: State) -> tuple[Tensor, State]:
        """One time step: (batch, input width) -> (batch, width)."""
        return self.cell.step(self.cell.project(inputs), state)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "reverse": self.reverse}
