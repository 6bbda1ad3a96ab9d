"""Running text as windows for truncated backpropagation through time."""

import math
import tempfile
from collections.abc import Callable, Sequence

import numpy as np

from rnn_nlp.data.batching import Batch
from rnn_nlp.data.corpus import Mapped
from rnn_nlp.data.tokenizer import PAD

# Prediction starts from an empty state, so training does now and then too.
_FORGETTING_SHARE = 0.02
# In fine-tuning only the new text does, and often, so that a short prompt gets the new style.
_NEW_TEXT_FORGETTING_SHARE = 0.2
_VALIDATION_STREAM = 400


class WindowFeed:
    """Each row of a batch is a stream of text that the next batch continues."""

    def __init__(
        self,
        passages: Sequence[str],
        encode: Callable[[str], list[int]],
        window: int,
        batch_tokens: int,
        *,
        training: bool,
    ) -> None:
        self._window, self._training = window, training
        self._rows = max(1, round(batch_tokens / window / 2) * 2)
        self._lengths = np.zeros(len(passages), np.int64)
        dtype = np.int32
        with tempfile.TemporaryFile() as file:
            for at, passage in enumerate(passages):
                ids = np.array(encode(passage), dtype)
                self._lengths[at] = len(ids)
                file.write(ids.tobytes())
            file.flush()
            self._tokens = np.memmap(file, dtype, mode="r")
        self._ends = self._lengths.cumsum()

    def batches(
        self, chosen: np.ndarray, rng: np.random.Generator, rehearsed: int = 0
    ) -> Sequence[Batch]:
        ends = self._lengths[chosen].cumsum()
        total, window = int(ends[-1]), self._window
        rows = min(
            self._rows, math.ceil(total / (window if self._training else _VALIDATION_STREAM))
        )
        count = math.ceil(total / (rows * window))
        stream_length = math.ceil(total / rows)
        # Turning the text round moves the streams' and windows' edges from epoch to epoch.
        turn = int(rng.integers(total)) if self._training else 0
        seed = int(rng.integers(2**32))

        def batch(number: int) -> Batch:
            times = number * window + np.arange(-1, window)
            places = np.arange(rows)[:, None] * stream_length + times
            turned = (places + turn) % total
            passages = np.searchsorted(ends, turned, side="right")
            ids = self._tokens[self._ends[chosen[passages]] - ends[passages] + turned]
            is_past_end = (times >= stream_length) | (places >= total)
            draws = np.random.default_rng([seed, number]).random((rows, 1))
            is_new = passages[:, :1] < len(chosen) - rehearsed
            forgetting = _NEW_TEXT_FORGETTING_SHARE * is_new if rehearsed else _FORGETTING_SHARE
            return {
                "target": np.where(is_past_end, PAD, ids).astype(np.int32),
                "remember": (draws >= forgetting * self._training).astype(np.float32),
            }

        return Mapped(batch, range(count))
