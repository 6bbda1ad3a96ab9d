"""What every recurrent cell has in common."""

from typing import Any, TypeAlias

import keras
from keras import ops

Tensor: TypeAlias = Any
Shape: TypeAlias = tuple[int | None, ...]
State: TypeAlias = tuple[Tensor, ...]

CELLS: dict[str, type["Cell"]] = {}

serializable = keras.saving.register_keras_serializable(package="rnn_nlp")


class Cell(keras.Layer):
    """The math of one time step, shared by training, stepping and export.

    A cell keeps no state between calls. `class MyCell(Cell, kind="mine")` lists it in `CELLS`.
    """

    def __init_subclass__(cls, kind: str | None = None, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if kind:
            CELLS[kind] = cls

    def __init__(self, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width = width

    @property
    def state_size(self) -> tuple[int, ...]:
        """The width of each part of the state."""
        return (self.width,)

    def initial_state(self, batch: int | Tensor) -> State:
        return tuple(ops.zeros((batch, size), self.compute_dtype) for size in self.state_size)

    def project(self, inputs: Tensor) -> Tensor:
        """All that needs no state, so that one matmul serves every time step."""
        raise NotImplementedError

    def step(self, projected: Tensor, state: State) -> tuple[Tensor, State]:
        """One step of `project`'s result and the state -> (batch, width) and the next state."""
        raise NotImplementedError

    def call(self, inputs: Tensor, states: State) -> tuple[Tensor, State]:
        """(batch, input width) -> (batch, width). This also fits `keras.layers.RNN`."""
        output, following = self.step(self.project(inputs), tuple(states))
        # That layer passes a list, and JAX insists on getting the same type back.
        return output, type(states)(following)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "width": self.width}


def require_standard_gates(layer: keras.Layer) -> None:
    """Refuse a Keras LSTM or GRU whose weights would mean something else in our cells."""
    config = layer.get_config()
    expected = {"activation": "tanh", "recurrent_activation": "sigmoid", "use_bias": True}
    if not layer.built or any(config[key] != value for key, value in expected.items()):
        raise ValueError(f"Weights can only be taken from a built layer with {expected}.")
