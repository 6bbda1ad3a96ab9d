"""Normalization of each time step."""

from typing import Any

import keras
from keras import ops

from rnn_nlp.layers.cell import Shape, Tensor, serializable


@serializable
class Normalization(keras.Layer):
    """Divides by the root mean square, with a learned scale (Zhang and Sennrich, 2019)."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True

    def build(self, inputs_shape: Shape) -> None:
        self.scale = self.add_weight((inputs_shape[-1],), "ones", name="scale")

    def call(self, inputs: Tensor) -> Tensor:
        power = ops.mean(ops.square(ops.cast(inputs, "float32")), axis=-1, keepdims=True)
        # The scale comes first, unlike in Keras's layer. Last, the TFLite converter would fold it
        # into the matmul that follows, and a tied table would be stored twice.
        return inputs * self.scale * ops.cast(ops.rsqrt(power + 1e-6), inputs.dtype)

    def compute_output_shape(self, inputs_shape: Shape) -> Shape:
        return inputs_shape
