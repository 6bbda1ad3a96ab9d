"""The best path through a chain of tags, and how sure each step of it is. NumPy only.

`scores` are (time, batch, tags). `transitions[a, b]` is the score of tag b after tag a; its last
row and column stand for the sequence's start and end, and -inf forbids a step.
"""

import numpy as np


def best_paths(scores: np.ndarray, transitions: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """(time, batch) tags, by Viterbi's algorithm. Past a row's length they mean nothing."""
    inner = transitions[:-1, :-1].astype(np.float32)
    # Tags first, so that each maximum runs over whole rows of memory.
    best = np.array(scores.transpose(0, 2, 1), np.float32, order="C")
    best[0] += transitions[-1, :-1, None]
    for now in range(1, len(best)):
        best[now] += (best[now - 1][:, None] + inner[:, :, None]).max(axis=0)
    paths = np.zeros(scores.shape[:2], np.intp)
    following = np.full(len(lengths), -1)
    for now in reversed(range(len(best))):
        paths[now] = (best[now] + transitions[:-1, following]).argmax(axis=0)
        following = np.where(now < lengths, paths[now], -1)
    return paths


def certainties(
    scores: np.ndarray, transitions: np.ndarray, lengths: np.ndarray, paths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each tag of the paths, its probability, and the same given the tag before it.

    A stretch's probability is its first tag's of the one kind, times the others' of the second.
    """
    moves = np.exp(transitions, dtype=float)
    inner, emitted = moves[:-1, :-1], np.exp(scores - scores.max(-1, keepdims=True), dtype=float)
    emitted += 1e-100
    ahead, behind = np.empty_like(emitted), np.empty_like(emitted)
    for now in range(len(scores)):
        ahead[now] = _normalized((ahead[now - 1] @ inner if now else moves[-1, :-1]) * emitted[now])
    behind[-1] = moves[:-1, -1]
    for now in reversed(range(len(scores) - 1)):
        onward = _normalized((behind[now + 1] * emitted[now + 1]) @ inner.T)
        behind[now] = np.where((now + 1 < lengths)[:, None], onward, moves[:-1, -1])
    previous = np.vstack([np.full_like(paths[:1], -1), paths[:-1]])
    alone, given = (
        np.take_along_axis(_normalized(chances * behind), paths[..., None], axis=-1)[..., 0]
        for chances in (ahead, moves[previous, :-1] * emitted)
    )
    return alone, given


def _normalized(chances: np.ndarray) -> np.ndarray:
    return np.asarray(chances / (chances.sum(axis=-1, keepdims=True) + 1e-300))
