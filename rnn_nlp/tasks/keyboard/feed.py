"""Messages as the language model's windows."""

from collections.abc import Sequence

import numpy as np

from rnn_nlp.data.batching import Batch
from rnn_nlp.tasks.lm.feed import WindowFeed


class MessageFeed(WindowFeed):
    """Messages follow each other at random, so the network learns that each one starts afresh."""

    def batches(
        self, chosen: np.ndarray, rng: np.random.Generator, rehearsed: int = 0
    ) -> Sequence[Batch]:
        return super().batches(rng.permutation(chosen), rng)
