"""What the trainer and the exporter need from a task's network."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import keras
import numpy as np
from keras import ops

from rnn_nlp.errors import InputError
from rnn_nlp.layers import CELLS, Cell, Stacked
from rnn_nlp.layers.cell import Shape, State, Tensor
from rnn_nlp.runtime.folder import Weights


@dataclass(frozen=True)
class Signature:
    """A pure function that becomes one named entry of the TFLite file."""

    function: Callable[..., dict[str, Tensor]]
    # Each input's shape and dtype; None is a size that the caller chooses.
    inputs: dict[str, tuple[Shape, str]]
    description: str


class Network(keras.Layer):
    """A task's layers, built by the constructor under names that model folders rely on."""

    def call(
        self, batch: Mapping[str, Tensor], carry: State, training: bool = False
    ) -> tuple[Tensor, Tensor, State]:
        """The summed loss, how many predictions it sums, and what the next batch starts from."""
        raise NotImplementedError

    def initial_carry(self, batch: int) -> State:
        """What an epoch's first batch starts from."""
        return ()

    def signatures(self) -> dict[str, Signature]:
        raise NotImplementedError

    def reader(self, ids: Tensor) -> tuple[Stacked, Tensor]:
        """For diagnosis: the stack that reads a text, and its input for each token."""
        raise NotImplementedError

    def named_variables(self) -> dict[str, keras.Variable]:
        """The trainable variables by their path of layer names, such as `embedding/table`."""
        names: dict[int, str] = {}

        def visit(layer: keras.Layer, prefix: str) -> None:
            for child in layer._flatten_layers(include_self=False, recursive=False):
                visit(child, f"{prefix}{child.name}/")
            for variable in layer.trainable_variables:
                names.setdefault(id(variable), prefix + variable.name)

        visit(self, "")
        return {names[id(variable)]: variable for variable in self.trainable_variables}

    def read_weights(self) -> Weights:
        return {name: ops.convert_to_numpy(v) for name, v in self.named_variables().items()}

    def assign_weights(self, weights: Weights) -> None:
        variables = self.named_variables()
        expected = {name: tuple(variable.shape) for name, variable in variables.items()}
        if expected != {name: array.shape for name, array in weights.items()}:
            raise InputError("the model's weights do not fit its settings", "Copy the model again")
        for name, variable in variables.items():
            variable.assign(weights[name].astype("float32"))

    @contextlib.contextmanager
    def using(self, values: Sequence[Tensor], seeds: Tensor | None = None) -> Iterator[None]:
        """Compute with other values for the trainable variables, in the dtype that they have.

        `seeds` has a row for each of `seed_states`.
        """
        with keras.StatelessScope() as scope:
            for update in zip(self.trainable_variables, values, strict=True):
                scope.add_update(update)
            for row, state in enumerate(self.seed_states() if seeds is not None else ()):
                scope.add_update((state, ops.cast(ops.take(seeds, row, axis=0), state.dtype)))
            yield

    def seed_states(self) -> list[keras.Variable]:
        """The states of the dropout layers' generators."""
        return [v for v in self.non_trainable_variables if v.name == "seed_generator_state"]


def make_cell(kind: str, width: int) -> Cell:
    if kind not in CELLS:
        raise InputError(f"there is no cell called {kind!r}", f"Choose one of {', '.join(CELLS)}")
    return CELLS[kind](width, name="cell")


def join_state(state: State) -> Tensor:
    """One (batch, state width) tensor, which is all that an app has to carry along."""
    return ops.concatenate(state, axis=-1)


def split_state(joined: Tensor, sizes: Sequence[int]) -> State:
    ends = np.cumsum(sizes).tolist()
    return tuple(joined[:, end - size : end] for end, size in zip(ends, sizes, strict=True))


@contextlib.contextmanager
def precision(dtype: str) -> Iterator[None]:
    """Layers made in here compute in `dtype` and keep their variables in float32."""
    previous = keras.config.dtype_policy()
    keras.config.set_dtype_policy("float32" if dtype == "float32" else f"mixed_{dtype}")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(previous)
