"""Beam search over a step function. With a beam of one it is greedy search."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

# Arrays with a row for each hypothesis; the search reorders them and never looks inside.
State = tuple[np.ndarray, ...]
# Each row's last token, its input's number and its state -> (rows, vocab) probabilities,
# which the search may overwrite, and the next state.
Step = Callable[[np.ndarray, np.ndarray, State], tuple[np.ndarray, State]]


class Hypothesis(NamedTuple):
    ids: list[int]
    # The mean log probability of its tokens, the end included.
    score: float


def beam_search(
    step: Step,
    state: State,
    limits: np.ndarray,
    *,
    start_id: int,
    end_id: int,
    beam_size: int,
    margin: float = math.inf,
) -> list[list[Hypothesis]]:
    """For each input, up to `beam_size` hypotheses of at most its limit in tokens, best first.

    A finished hypothesis keeps its place in the beam, so the work shrinks as they finish. One
    whose log probability falls more than `margin` behind its input's best unfinished one is
    given up, and then only the first place is to be trusted.
    """
    found: list[list[Hypothesis]] = [[] for _ in limits]
    room = np.full(len(limits), beam_size)
    owners = np.arange(len(limits))
    tokens = np.full(len(limits), start_id, np.int32)
    scores = np.zeros(len(limits))
    history = np.zeros((len(limits), 0), np.int32)
    best_finished = np.full(len(limits), -np.inf)
    while len(owners):
        probabilities, state = step(tokens, owners, state)
        parents, tokens, scores = _best_extensions(probabilities, scores, owners, room)
        owners = owners[parents]
        history = np.column_stack([history[parents], tokens])
        length = history.shape[1]
        ended = (tokens == end_id) | (length >= limits[owners])
        for row in np.flatnonzero(ended):
            ids = history[row, : length - (tokens[row] == end_id)].tolist()
            found[owners[row]].append(Hypothesis(ids, float(scores[row]) / length))
            room[owners[row]] -= 1
        if beam_size > 1 and margin < math.inf:
            np.maximum.at(best_finished, owners[ended], scores[ended] / length)
            leaders = np.full(len(limits), -np.inf)
            np.maximum.at(leaders, owners[~ended], scores[~ended])
            ended |= scores < leaders[owners] - margin
            # Not even certain tokens up to its limit could lift such a one to first place.
            ended |= scores / limits[owners] < best_finished[owners]
        owners, tokens, scores, history, parents = (
            array[~ended] for array in (owners, tokens, scores, history, parents)
        )
        state = tuple(part[parents] for part in state)
    return [sorted(hypotheses, key=lambda one: -one.score) for hypotheses in found]


def _best_extensions(
    probabilities: np.ndarray, scores: np.ndarray, owners: np.ndarray, room: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Parent rows, tokens and scores of as many extensions per input as it has room for."""
    rows = np.arange(len(owners))
    count = min(room[owners].max(), probabilities.shape[1])
    tokens = np.empty((len(rows), count), np.int32)
    chances = np.empty((len(rows), count))
    # For a few places, argmax again and again is many times faster than a partition.
    for place in range(count):
        tokens[:, place] = probabilities.argmax(axis=1)
        chances[:, place] = probabilities[rows, tokens[:, place]]
        probabilities[rows, tokens[:, place]] = 0
    totals = scores[:, None] + np.log(np.maximum(chances, 1e-45))
    if count == 1:
        return rows, tokens[:, 0], totals[:, 0]
    # A token of no probability is forbidden; a row's best stays, so that no input is lost.
    parents, places = np.nonzero((chances > 0) | (np.arange(count) == 0))
    order = np.lexsort((-totals[parents, places], owners[parents]))
    ranked = owners[parents[order]]
    order = order[np.arange(len(order)) - np.searchsorted(ranked, ranked) < room[ranked]]
    parents, places = parents[order], places[order]
    return parents, tokens[parents, places], totals[parents, places]
