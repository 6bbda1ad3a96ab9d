"""A continuous cache (Grave et al., 2017): what followed a similar state may follow again."""

import numpy as np

SIZE = 2000
# Chosen on the validation split of the Penn Treebank.
SHARPNESS = 10.0
WEIGHT = 0.14
_BLOCK = 256


def with_cache(probabilities: np.ndarray, vectors: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    """Mix each token's probability with the cache's.

    `vectors[t]` is the state from which `tokens[t]` got `probabilities[t]`.
    """
    directions = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
    mixed = probabilities.copy()
    for start in range(1, len(tokens), _BLOCK):
        end, first = min(start + _BLOCK, len(tokens)), max(0, start - SIZE)
        ages = np.arange(start, end)[:, None] - np.arange(first, end)
        likeness = np.exp(SHARPNESS * (directions[start:end] @ directions[first:end].T - 1))
        likeness *= (ages >= 1) & (ages <= SIZE)
        cached = (likeness * (tokens[start:end, None] == tokens[first:end])).sum(axis=1)
        # A cache of a few tokens knows little, and gets less say.
        weight = WEIGHT * np.minimum(np.arange(start, end) / 100, 1)
        mixed[start:end] += weight * (cached / likeness.sum(axis=1) - probabilities[start:end])
    return mixed
