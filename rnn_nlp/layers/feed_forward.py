"""A layer that works on each time step alone."""

from typing import Any

import keras
from keras import ops

from rnn_nlp.layers.cell import Shape, Tensor, serializable


@serializable
class FeedForward(keras.Layer):
    """A gated hidden layer of `width` (ReGLU; Shazeer, 2020), then back to the input's width.

    It has no loop over time, so it adds capacity more cheaply than another recurrent layer.
    """

    def __init__(self, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width = width
        self.supports_masking = True

    def build(self, inputs_shape: Shape) -> None:
        outer = inputs_shape[-1]
        self.expand = self.add_weight((outer, 2 * self.width), "glorot_uniform", name="expand")
        self.mix = self.add_weight((self.width, outer), "glorot_uniform", name="mix")

    def call(self, inputs: Tensor) -> Tensor:
        gate, value = ops.split(ops.matmul(inputs, self.expand), 2, axis=-1)
        return ops.matmul(ops.relu(gate) * value, self.mix)

    def compute_output_shape(self, inputs_shape: Shape) -> Shape:
        return inputs_shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "width": self.width}
