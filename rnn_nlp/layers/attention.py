"""Attention over an encoded sequence."""

from typing import Any

import keras
from keras import ops

from rnn_nlp.layers.cell import Shape, Tensor, serializable


@serializable
class Attention(keras.Layer):
    """Scaled multiplicative attention (Luong et al., 2015), with one or more heads.

    The memory serves as keys and as values, unprojected. A decoder step therefore reads one
    tensor, and needs no reshaping of it however many heads there are.
    """

    def __init__(self, heads: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.heads = heads

    def build(self, queries_shape: Shape, memory_shape: Shape) -> None:
        width, self.memory_width = queries_shape[-1], int(memory_shape[-1] or 0)
        inner = self.heads * self.memory_width
        self.query = self.add_weight((width, inner), "glorot_uniform", name="query")
        self.mix = self.add_weight((inner, width), "glorot_uniform", name="mix")

    def call(
        self, queries: Tensor, memory: Tensor, memory_mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """(batch, time, width) and (batch, memory time, memory width) -> what was read, shaped
        like the queries, and the weights (batch, time, memory time), averaged over heads.
        """
        batch, time, _ = ops.shape(queries)
        asked = ops.reshape(ops.matmul(queries, self.query), (batch, -1, self.memory_width))
        read, weights = self._attend(asked, memory, memory_mask)
        read = ops.reshape(read, (batch, time, self.heads * self.memory_width))
        weights = ops.mean(ops.reshape(weights, (batch, time, self.heads, -1)), axis=2)
        return ops.matmul(read, self.mix), weights

    def step(
        self, query: Tensor, memory: Tensor, memory_mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The same for one query per row: (batch, width) and (batch, memory time)."""
        asked = ops.reshape(ops.matmul(query, self.query), (-1, self.heads, self.memory_width))
        read, weights = self._attend(asked, memory, memory_mask)
        read = ops.reshape(read, (-1, self.heads * self.memory_width))
        return ops.matmul(read, self.mix), ops.mean(weights, axis=1)

    def _attend(self, asked: Tensor, memory: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        scores = ops.matmul(asked, ops.swapaxes(memory, 1, 2)) * self.memory_width**-0.5
        if mask is not None:
            # Finite, even in float16, so that a row of nothing but padding gives no NaN.
            scores += ops.expand_dims((ops.cast(mask, scores.dtype) - 1) * 3e4, 1)
        weights = ops.softmax(scores)
        return ops.matmul(weights, memory), weights

    def compute_output_shape(self, queries_shape: Shape, memory_shape: Shape) -> tuple[Shape, ...]:
        return queries_shape, (*queries_shape[:2], memory_shape[1])

    def compute_mask(self, inputs: Tensor, mask: Tensor | None = None) -> list[Tensor | None]:
        return [mask, mask]

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "heads": self.heads}
