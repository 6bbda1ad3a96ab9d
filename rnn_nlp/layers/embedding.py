"""One table for the input embedding and the output layer."""

from collections.abc import Callable, Mapping
from typing import Any

import keras
import numpy as np
from keras import ops

from rnn_nlp.layers.cell import Shape, Tensor, serializable


@serializable
class TiedEmbedding(keras.Layer):
    """Token ids -> vectors, and with `reverse=True` vectors -> logits (Press and Wolf, 2017)."""

    def __init__(self, vocab: int, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocab = vocab
        self.width = width

    def build(self, inputs_shape: Shape | None = None) -> None:
        spread = keras.initializers.RandomNormal(stddev=0.5 * self.width**-0.5)
        self.table = self.add_weight((self.vocab, self.width), spread, name="table")
        self.bias = self.add_weight((self.vocab,), "zeros", name="bias")

    def call(self, inputs: Tensor, reverse: bool = False) -> Tensor:
        if reverse:
            return ops.matmul(inputs, ops.transpose(self.table)) + self.bias
        # Rows are sized for logits; this brings them near the scale of other activations.
        return _rows(self.table, ops.cast(inputs, "int32")) * self.width**0.5

    def start_from_frequencies(self, counts: np.ndarray) -> None:
        """Set the bias to each token's log frequency, which saves the first steps of training."""
        logs = np.log(counts + 0.5)
        self.bias.assign(logs - logs.mean())

    def cross_entropy(
        self,
        vectors: Tensor,
        targets: Tensor,
        smoothing: float = 0.0,
        sample: Mapping[str, Tensor] | None = None,
    ) -> Tensor:
        """Each target's loss in float32, from (..., width) and ids (...), with label smoothing.

        Equal to a softmax loss on the logits, but it keeps one (tokens, vocab) tensor, and its
        gradient makes no other. A `sample` narrows the softmax to the ids `candidates`, adding
        `offsets` to their logits; its `places` maps each target's id to its index among them.
        """
        flat = ops.reshape(vectors, (-1, self.width))
        table, bias = ops.cast(self.table, flat.dtype), ops.cast(self.bias, flat.dtype)
        ids = ops.reshape(targets, (-1,))
        offsets = ops.zeros_like(bias)
        if sample is not None:
            table, bias = _rows(table, sample["candidates"]), _rows(bias, sample["candidates"])
            ids, offsets = _rows(sample["places"], ids), ops.cast(sample["offsets"], flat.dtype)
        losses = _softmax_loss(flat, table, bias + offsets, ids)
        if smoothing:
            # Smoothing moves weight from the target's logit to the mean logit. In that mean, a
            # candidate also stands for the tokens like it that were not picked.
            shares = ops.softmax(ops.expand_dims(offsets, 0))
            gap = ops.sum(flat * (_rows(table, ids) - ops.matmul(shares, table)), axis=-1)
            gap += _rows(bias, ids) - ops.sum(shares * bias)
            losses += smoothing * ops.cast(gap, "float32")
        return ops.reshape(losses, ops.shape(targets))

    def compute_output_spec(self, inputs: Tensor, reverse: bool = False) -> keras.KerasTensor:
        shape = (*inputs.shape[:-1], self.vocab) if reverse else (*inputs.shape, self.width)
        return keras.KerasTensor(shape, self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "vocab": self.vocab, "width": self.width}


def _rows(table: Tensor, ids: Tensor) -> Tensor:
    return ops.take(table, ids, axis=0)


@ops.custom_gradient
def _softmax_loss(
    vectors: Tensor, table: Tensor, bias: Tensor, ids: Tensor
) -> tuple[Tensor, Callable[..., Any]]:
    """-ln softmax(vectors @ table.T + bias)[ids], with the gradient written out."""
    probabilities = ops.softmax(ops.matmul(vectors, ops.transpose(table)) + bias)
    chosen = ops.take_along_axis(probabilities, ops.expand_dims(ids, 1), axis=1)[:, 0]

    def gradient(*args: Tensor, upstream: Tensor | None = None) -> tuple[Tensor | None, ...]:
        scale = ops.expand_dims(ops.cast(args[-1] if upstream is None else upstream, bias.dtype), 1)
        scaled = vectors * scale

        def per_token(values: Tensor) -> Tensor:
            expected = ops.matmul(ops.transpose(probabilities), values)
            # In float32: a sum in bfloat16 stops growing at 256 of a frequent token.
            found = ops.segment_sum(ops.cast(values, "float32"), ids, ops.shape(table)[0])
            return expected - ops.cast(found, expected.dtype)

        for_vectors = (ops.matmul(probabilities, table) - _rows(table, ids)) * scale
        return for_vectors, per_token(scaled), per_token(scale)[:, 0], None

    return -ops.log(ops.cast(chosen, "float32") + 1e-37), gradient
