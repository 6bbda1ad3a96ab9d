"""The host's loop over the steps of a bidirectional encoder."""

import math
from collections.abc import Sequence

import numpy as np

from rnn_nlp import machine
from rnn_nlp.runtime.graph import Session

_MOST_ROWS = 128
_LEAST_TOKENS, _MOST_TOKENS = 500, 6000


def encode(session: Session, layers: int, vectors: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """From each token's vector to the last layer's, both as (time, batch, width).

    Past a row's length, the result means nothing.
    """
    time, batch, _ = vectors.shape
    # Each row reversed within its own length, so that padding comes last both ways.
    rows, mirrored = np.arange(batch), (lengths - 1 - np.arange(time)[:, None]) % time
    for layer in range(layers):
        name, reverse = f"encode_{layer}", vectors[mirrored, rows]
        state = session.zero_state(name, batch)
        read = np.zeros(
            (time, batch, 2, session.width(f"merge_{layer}", "outputs") // 2), "float32"
        )
        for now in range(lengths.max()):
            step = session(name, forward=vectors[now], backward=reverse[now], state=state)
            state = step["state"]
            read[now, :, 0] = step["forward"]
            read[mirrored[now], rows, 1] = step["backward"]
        inputs, outputs = (array.reshape(time * batch, -1) for array in (vectors, read))
        merged = session(f"merge_{layer}", inputs=inputs, outputs=outputs)
        vectors = merged["vectors"].reshape(time, batch, -1)
    return vectors


def like_lengths(lengths: Sequence[int] | np.ndarray) -> list[np.ndarray]:
    """Row numbers in batches with little padding, longest first, and enough for every core."""
    order = np.argsort(-np.asarray(lengths), kind="stable")
    ordered = np.asarray(lengths)[order]
    most = min(_MOST_ROWS, math.ceil(len(order) / machine.cores()))
    batches, start = [], 0
    while start < len(order):
        # A step costs a call, so a small batch is worse than some padding.
        alike = np.count_nonzero(ordered[start : start + most] > 0.7 * ordered[start])
        longest = max(int(ordered[start]), 4)
        count = max(min(int(alike), _MOST_TOKENS // longest), _LEAST_TOKENS // longest, 1)
        batches.append(order[start : start + count])
        start += count
    return batches
