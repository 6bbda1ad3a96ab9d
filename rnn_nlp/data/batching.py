"""Sequences of unlike length into batches with little padding."""

from collections.abc import Sequence

import numpy as np

Batch = dict[str, np.ndarray]


def pad(sequences: Sequence[Sequence[int] | np.ndarray], length: int = 0) -> np.ndarray:
    """(batch, time) ids, filled with the padding id 0 to the longest row or to `length`."""
    padded = np.zeros((len(sequences), max(length, *map(len, sequences))), np.int32)
    for row, ids in zip(padded, sequences, strict=True):
        row[: len(ids)] = ids
    return padded


def batches_of_few_shapes(
    lengths: np.ndarray, tokens: int, rng: np.random.Generator, shortest: int = 4
) -> list[tuple[np.ndarray, int]]:
    """Each group's row numbers, and the length to pad it to, in random order.

    There are four lengths to each doubling, and one row count for each. The matmul library
    prepares kernels for every shape and keeps only so many, so more shapes would cost more than
    this padding does.
    """
    lengths = np.maximum(lengths, shortest)
    steps = 1 << np.maximum(np.log2(lengths).astype(int) - 2, 0)
    padded = -(-lengths // steps) * steps
    order = np.lexsort((rng.random(len(lengths)), -padded))
    groups, start = [], 0
    while start < len(order):
        time = int(padded[order[start]])
        # An even count gives both cores the same shape.
        count = max(tokens // time // 2 * 2, 1)
        groups.append((order[start : start + count], time))
        start += len(groups[-1][0])
    return [groups[index] for index in rng.permutation(len(groups))]


def round_up(size: int) -> int:
    """The next of 1, 2, 3, 4, 6, 8, 12, 16, 24..."""
    power = 1 << (size - 1).bit_length()
    return power * 3 // 4 if size <= power * 3 // 4 else power
