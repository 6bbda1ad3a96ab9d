"""A conditional random field over sequences of tags."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from rnn_nlp.chains import best_paths
from rnn_nlp.layers.cell import Shape, State, Tensor, serializable
from rnn_nlp.layers.scan import scan


@serializable
class CRF(keras.Layer):
    """A linear-chain CRF (Lafferty et al., 2001) on scores of (batch, time, tags).

    `allowed[a][b]` says whether tag b may follow tag a. Its last row and column, at index `tags`,
    stand for the sequence's start and end. Padding must come last.
    """

    def __init__(
        self, tags: int, allowed: Sequence[Sequence[bool]] | None = None, **kwargs: Any
    ) -> None:
        # The scores keep their own dtype until they are cast to float32 here.
        super().__init__(**{**kwargs, "autocast": False})
        self.tags = tags
        self._allowed = np.ones((tags + 1,) * 2, bool) if allowed is None else np.array(allowed)
        if self._allowed.shape != (tags + 1, tags + 1):
            raise ValueError(f"`allowed` needs {tags + 1} rows and columns: the tags and the edge.")

    def build(self, scores_shape: Shape | None = None) -> None:
        self.table = self.add_weight(self._allowed.shape, "zeros", name="table")

    def call(self, scores: Tensor, tags: Tensor, mask: Tensor | None = None) -> Tensor:
        """(batch,): -ln of the probability of each row's `tags`, in float32."""
        scores, table = ops.cast(scores, "float32"), ops.cast(self.table, "float32")
        mask = ops.ones_like(scores[..., 0]) if mask is None else ops.cast(mask, "float32")
        # The edge is one more tag: it stands before the first token, and on all the padding.
        edged = ops.where(mask > 0, ops.cast(tags, "int32"), self.tags)
        edged = ops.pad(edged, [[0, 0], [1, 1]], constant_values=self.tags)
        moves = ops.take(ops.reshape(table, (-1,)), edged[:, :-1] * (self.tags + 1) + edged[:, 1:])
        counted = ops.pad(mask, [[0, 0], [1, 0]], constant_values=1.0)
        emitted = ops.sum(scores * ops.one_hot(edged[:, 1:-1], self.tags), axis=-1)
        total = ops.sum(emitted * mask, axis=1) + ops.sum(moves * counted, axis=1)
        return (self._log_partition(scores, table, mask) - total) * mask[:, 0]

    def _log_partition(self, scores: Tensor, table: Tensor, mask: Tensor) -> Tensor:
        """The forward algorithm on rescaled probabilities, so that a step is one matmul."""
        moves = ops.exp(table) * self._allowed.astype("float32")
        peaks = ops.stop_gradient(ops.max(scores, axis=-1, keepdims=True))
        emitted = ops.pad(ops.exp(scores - peaks) + 1e-20, [[0, 0], [0, 0], [0, 1]])

        def step(state: State, now: tuple[Tensor, ...]) -> tuple[State, Tensor]:
            chances = ops.matmul(state[0], moves) * now[0]
            total = ops.sum(chances, axis=-1, keepdims=True)
            return (ops.where(now[1], chances / total, state[0]),), total

        edge = ops.one_hot(ops.full_like(mask[:, 0], self.tags, "int32"), self.tags + 1)
        sequences = (emitted, ops.expand_dims(mask > 0, -1))
        (last,), totals = scan(
            step, (edge,), tuple(ops.swapaxes(part, 0, 1) for part in sequences), reverse=False
        )
        logs = ops.log(ops.swapaxes(totals, 0, 1)) + peaks
        ending = ops.log(ops.matmul(last, moves[:, -1:])[:, 0] + 1e-30)
        return ops.sum(logs[..., 0] * mask, axis=1) + ending

    def transitions(self) -> np.ndarray:
        """The learned scores of each step, with -inf for those that are not allowed."""
        return np.where(self._allowed, ops.convert_to_numpy(self.table), -np.inf)

    def decode(self, scores: Tensor, mask: Tensor | None = None) -> np.ndarray:
        """(batch, time): each row's likeliest valid tags, with -1 on the padding. Not traceable."""
        scores = ops.convert_to_numpy(ops.cast(scores, "float32"))
        mask = np.ones(scores.shape[:2], bool) if mask is None else ops.convert_to_numpy(mask) > 0
        paths = best_paths(scores.swapaxes(0, 1), self.transitions(), mask.sum(axis=1))
        return np.where(mask, paths.T, -1)

    def compute_output_shape(self, scores_shape: Shape) -> Shape:
        return scores_shape[:1]

    def compute_mask(self, *_: Any) -> None:
        return None

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "tags": self.tags, "allowed": self._allowed.tolist()}
