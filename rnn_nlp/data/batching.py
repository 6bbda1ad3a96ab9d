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


def batches_by_length(
    lengths: np.ndarray, tokens: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Group rows of like length; give each group's row numbers, in random order.

    `lengths` is (rows, sides). Padded, a group holds at most `tokens` tokens per side on
    average, unless it is a single row.
    """
    # Noise on all but the first side changes the groups from one epoch to the next.
    rest = lengths[:, 1:].sum(axis=1) + rng.uniform(0, 2, len(lengths))
    # Up one length, down the next, so that a group which spans two has no jump inside.
    order = np.lexsort((np.where(lengths[:, 0] % 2, -rest, rest), lengths[:, 0]))
    groups, start, sides = [], 0, lengths.shape[1]
    while start < len(order):
        ahead = order[start : start + tokens]
        widths = np.maximum.accumulate(lengths[ahead]).sum(axis=1)
        fitting = np.count_nonzero(widths * np.arange(1, len(ahead) + 1) <= tokens * sides)
        # The matmul library builds and keeps a kernel for each shape, so row counts are few.
        is_last = start + fitting == len(order)
        step = 1 if is_last else 1 << max(0, int(fitting).bit_length() - 3)
        groups.append(ahead[: max(1, int(fitting) // step * step)])
        start += len(groups[-1])
    return [groups[index] for index in rng.permutation(len(groups))]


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


def round_shapes_up(batch: Batch, least_time: int = 8) -> Batch:
    """Pad to one of few shapes, for a backend that compiles once for each shape."""
    rows = max(len(array) for array in batch.values())
    time = max(least_time, *(array.shape[1] for array in batch.values()))
    shape = [round_up(rows), round_up(time)]
    return {
        name: np.pad(
            array, [(0, want - have) for want, have in zip(shape, array.shape, strict=True)]
        )
        for name, array in batch.items()
    }


def round_up(size: int) -> int:
    """The next of 1, 2, 3, 4, 6, 8, 12, 16, 24..."""
    power = 1 << (size - 1).bit_length()
    return power * 3 // 4 if size <= power * 3 // 4 else power
