"""The optimizer of every task."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from rnn_nlp.layers.cell import Tensor
from rnn_nlp.training.plan import Plan

# Odd polynomials that, one after another, take singular values from 0.01 to 1 to within 30% of 1.
# Each is the best fit to 1 on the range that the one before leaves (Amsel et al., 2025), so three
# do the work of Muon's usual five.
_POLYNOMIALS = ((7.2374, -19.6197, 13.7868), (3.8761, -3.2429, 0.7124), (2.6741, -1.924, 0.4205))


class Muon(keras.optimizers.Muon):
    """Muon on the matrices, AdamW on the rest; it orthogonalizes in the network's fast dtype."""

    def __init__(self, plan: Plan, variables: Sequence[Any], fast_dtype: str) -> None:
        super().__init__(
            learning_rate=plan.learning_rate,
            weight_decay=plan.weight_decay,
            adam_weight_decay=plan.weight_decay,
            epsilon=plan.adam_epsilon,
            adam_beta_2=0.98,
            momentum=0.9,
            global_clipnorm=plan.clip_norm,
            exclude_layers=["table"],
            name="muon",
        )
        self._fast_dtype = fast_dtype
        self.exclude_from_weight_decay([v for v in variables if len(v.shape) < 2])

    def zeropower_via_newtonschulz5(self, x: Tensor, steps: int) -> Tensor:
        tall = x.shape[0] > x.shape[1]
        # The norm is summed in float32: bfloat16 would lose most of the terms.
        x = ops.cast(x * ops.rsqrt(ops.sum(x * x) + 1e-14), self._fast_dtype)
        x = ops.transpose(x) if tall else x
        for first, third, fifth in _POLYNOMIALS:
            diagonal = ops.cast(first * np.eye(x.shape[0]), x.dtype)
            gram = ops.matmul(x, ops.transpose(x))
            x = ops.matmul(diagonal + third * gram + fifth * ops.matmul(gram, gram), x)
        return ops.cast(ops.transpose(x) if tall else x, "float32")
