"""A softmax over part of the vocabulary, which makes most training steps cheaper."""

import numpy as np

from rnn_nlp.data.batching import Batch

# The last steps use the exact softmax, which mends what the sampling has left rough.
SAMPLED_SHARE_OF_RUN = 0.9
_EXPECTED_CANDIDATES = 1500
_SMALLEST_VOCABULARY = 2 * _EXPECTED_CANDIDATES
# Few different sizes, since the matmul library prepares a kernel for each.
_SIZE_STEP = 256


class CandidateSampler:
    """Picks a batch's targets, and other tokens the more often the more frequent they are.

    Taking each candidate's log chance of being picked from its logit leaves the softmax with the
    same optimum as the exact one (Jean et al., 2015).
    """

    def __init__(self, counts: np.ndarray) -> None:
        self._frequencies = (counts + 1) / (counts + 1).sum()
        weights = self._frequencies**0.75
        self._chances = np.minimum(weights / weights.sum() * _EXPECTED_CANDIDATES, 1)
        ids = np.arange(len(counts), dtype=np.int32)
        # The exact softmax, in the form of a sample.
        self.exact = {"candidates": ids, "offsets": np.zeros(len(ids), np.float32), "places": ids}

    @staticmethod
    def pays_off(vocab: int) -> bool:
        return vocab >= _SMALLEST_VOCABULARY

    def sample(self, targets: np.ndarray, rng: np.random.Generator) -> Batch:
        """The `candidates`, their logits' `offsets`, and each token's place among them."""
        picked = rng.random(len(self._chances)) < self._chances
        picked[targets] = True
        candidates = np.flatnonzero(picked)
        missed = (1 - self._chances[candidates]) * (
            1 - self._frequencies[candidates]
        ) ** targets.size
        filler = (0, -len(candidates) % _SIZE_STEP)
        return {
            "candidates": np.pad(candidates, filler).astype(np.int32),
            "offsets": np.pad(-np.log1p(-missed), filler, constant_values=-1e4).astype(np.float32),
            "places": (np.cumsum(picked) - 1).astype(np.int32),
        }
