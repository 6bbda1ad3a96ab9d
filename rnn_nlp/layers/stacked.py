"""Recurrent layers on top of each other."""

import itertools
from collections.abc import Sequence
from typing import Any

import keras

from rnn_nlp.layers.bidirectional import Bidirectional
from rnn_nlp.layers.cell import Cell, Shape, State, Tensor, serializable
from rnn_nlp.layers.normalization import Normalization
from rnn_nlp.layers.recurrent import CellWrapper, Recurrent, SequenceLayer


def sequence_dropout(rate: float, **kwargs: Any) -> keras.layers.Dropout:
    """Drops the same features at every time step (Gal and Ghahramani, 2016)."""
    return keras.layers.Dropout(rate, noise_shape=(None, 1, None), **kwargs)


@serializable
class Block(CellWrapper):
    """One level of a stack: normalize, drop out, recur, and add the result to the input.

    With `residual`, a matmul brings the cell's output to the input's width, so the cell may
    be of any width. Without, the cell's output is the block's.
    """

    def __init__(
        self,
        cell: Cell,
        bidirectional: bool = False,
        dropout: float = 0.0,
        residual: bool = True,
        normalize: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"dtype": cell.dtype_policy, **kwargs})
        self.bidirectional = bidirectional
        self.residual = residual
        self.normalize = normalize
        norm = Normalization if normalize else keras.layers.Identity
        self.norm = norm(name="norm", dtype=self.dtype_policy)
        self.dropout = sequence_dropout(dropout, dtype=self.dtype_policy)
        self.rnn: Any = (Bidirectional if bidirectional else Recurrent)(cell, name="rnn")
        self.cell = cell

    @property
    def state_size(self) -> tuple[int, ...]:
        return self.rnn.state_size

    def build(self, inputs_shape: Shape) -> None:
        self.norm.build(inputs_shape)
        self.rnn.build(inputs_shape)
        self.width = (inputs_shape[-1] if self.residual else None) or self.rnn.width
        if self.residual:
            shape = (self.rnn.width, self.width)
            self.mix = self.add_weight(shape, "glorot_uniform", name="mix")

    def call(
        self,
        inputs: Tensor,
        mask: Tensor | None = None,
        initial_state: State | None = None,
        training: bool = False,
    ) -> tuple[Tensor, State]:
        prepared = self.dropout(self.norm(inputs), training=training)
        outputs, state = self.rnn(prepared, mask=mask, initial_state=initial_state)
        return self.merge(inputs, outputs), state

    def merge(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        """The block's output, from its input and its recurrent layer's output."""
        return inputs + keras.ops.matmul(outputs, self.mix) if self.residual else outputs

    def step(self, inputs: Tensor, state: State) -> tuple[Tensor, State]:
        """One time step of a one-way block."""
        if self.bidirectional:
            raise ValueError("A bidirectional block needs the whole sequence. Call it instead.")
        outputs, state = self.rnn.step(self.norm(inputs), state)
        return self.merge(inputs, outputs), state

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "bidirectional": self.bidirectional,
            "dropout": self.dropout.rate,
            "residual": self.residual,
            "normalize": self.normalize,
        }


@serializable
class Stacked(SequenceLayer):
    """One `Block` per cell, bottom first; the other arguments go to every block.

    The state is the blocks' states in one flat tuple, bottom first.
    """

    def __init__(
        self,
        cells: Sequence[Cell],
        bidirectional: bool = False,
        dropout: float = 0.0,
        residual: bool = True,
        normalize: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"dtype": cells[0].dtype_policy, **kwargs})
        self.blocks = [
            Block(cell, bidirectional, dropout, residual, normalize, name=f"block_{level}")
            for level, cell in enumerate(cells)
        ]

    @property
    def state_size(self) -> tuple[int, ...]:
        return tuple(size for block in self.blocks for size in block.state_size)

    def build(self, inputs_shape: Shape) -> None:
        for block in self.blocks:
            block.build(inputs_shape)
            inputs_shape = (*inputs_shape[:-1], block.width)
        self.width = self.blocks[-1].width

    def call(
        self,
        inputs: Tensor,
        mask: Tensor | None = None,
        initial_state: State | None = None,
        training: bool = False,
    ) -> tuple[Tensor, State]:
        final: State = ()
        for block, state in zip(self.blocks, self.split_state(initial_state), strict=True):
            inputs, state = block(inputs, mask=mask, initial_state=state, training=training)
            final += state
        return inputs, final

    def step(self, inputs: Tensor, state: State) -> tuple[Tensor, State]:
        """One time step of a one-way stack."""
        final: State = ()
        for block, part in zip(self.blocks, self.split_state(state), strict=True):
            inputs, part = block.step(inputs, part)
            final += part
        return inputs, final

    def split_state(self, state: State | None) -> list[Any]:
        """Each block's share of the flat state; None for each where there is no state."""
        if state is None:
            return [None] * len(self.blocks)
        parts = iter(state)
        return [tuple(itertools.islice(parts, len(block.state_size))) for block in self.blocks]

    def get_config(self) -> dict[str, Any]:
        first = self.blocks[0].get_config()
        shared = {key: first[key] for key in ("bidirectional", "dropout", "residual", "normalize")}
        cells = [keras.saving.serialize_keras_object(block.cell) for block in self.blocks]
        return {**super().get_config(), **shared, "cells": cells}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Stacked":
        return cls(**{**config, "cells": keras.saving.deserialize_keras_object(config["cells"])})
