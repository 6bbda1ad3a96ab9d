"""What every recurrent cell has in common."""

from typing import Any, TypeAlias

import keras
from keras import ops

from rnn_nlp.layers.scan import scan

Tensor: TypeAlias = Any
Shape: TypeAlias = tuple[int | None, ...]
State: TypeAlias = tuple[Tensor, ...]
Gates: TypeAlias = dict[str, Tensor]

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

    def gates(self, projected: Tensor, state: State) -> Gates:
        """A step's bounded values, for diagnosis: a `candidate` is within ±1, a gate 0 to 1."""
        return {}

    def sequence(
        self, projected: Tensor, state: State, mask: Tensor | None, reverse: bool
    ) -> tuple[State, Tensor]:
        """The last state and every output. Here time comes first: `mask` is (time, batch, 1)."""

        def step(state: State, now: tuple[Tensor, ...]) -> tuple[State, Tensor]:
            output, following = self.step(now[0], state)
            if mask is not None:
                pairs = zip(following, state, strict=True)
                following = tuple(ops.where(now[1], new, old) for new, old in pairs)
            return following, output

        sequences = (projected,) if mask is None else (projected, mask)
        return scan(step, state, sequences, reverse=reverse)

    def call(self, inputs: Tensor, states: State) -> tuple[Tensor, State]:
        """(batch, input width) -> (batch, width). This also fits `keras.layers.RNN`."""
        output, following = self.step(self.project(inputs), tuple(states))
        # That layer passes a list, and JAX insists on getting the same type back.
        return output, type(states)(following)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "width": self.width}


class MatmulCell(Cell):
    """A cell whose gates come from `inputs @ kernel + bias` and `hidden @ recurrent`."""

    def add_matrices(self, input_shape: Shape, size: int, bias: Any = "zeros") -> None:
        self.kernel = self.add_weight((input_shape[-1], size), "glorot_uniform", name="kernel")
        self.recurrent = self.add_weight((self.width, size), "orthogonal", name="recurrent")
        self.bias = self.add_weight((size,), bias, name="bias")

    def project(self, inputs: Tensor) -> Tensor:
        return ops.matmul(inputs, self.kernel) + self.bias


def require_standard_gates(layer: keras.Layer) -> None:
    """Refuse a Keras LSTM or GRU whose weights would mean something else in our cells."""
    config = layer.get_config()
    expected = {"activation": "tanh", "recurrent_activation": "sigmoid", "use_bias": True}
    if not layer.built or any(config[key] != value for key, value in expected.items()):
        raise ValueError(f"Weights can only be taken from a built layer with {expected}.")
