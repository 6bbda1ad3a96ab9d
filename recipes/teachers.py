"""Running a Hugging Face encoder over many texts. This needs the `teachers` extra."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from rnn_nlp import machine
from rnn_nlp.data.batching import batches_of_few_shapes, pad

DTYPE = torch.bfloat16 if machine.has_bfloat16() else torch.float32


def batches(
    ids: Sequence[Sequence[int]], tokens: int, seed: int = 0
) -> Iterator[tuple[np.ndarray, dict[str, Any]]]:
    """Row numbers and the model's inputs, in groups of like length."""
    lengths = np.array([len(row) for row in ids])
    for rows, _ in batches_of_few_shapes(lengths, tokens, np.random.default_rng(seed)):
        padded = torch.from_numpy(pad([ids[row] for row in rows])).long()
        yield rows, {"input_ids": padded, "attention_mask": padded != 0}


def probabilities(model: Any, ids: Sequence[Sequence[int]]) -> list[np.ndarray]:
    """The model's softmax for each row of token ids."""
    model = model.eval().to(DTYPE)
    found: dict[int, np.ndarray] = {}
    with torch.inference_mode():
        for rows, inputs in batches(ids, 1024):
            found.update(zip(rows, model(**inputs).logits.float().softmax(-1).numpy(), strict=True))
    return [found[row] for row in range(len(ids))]
