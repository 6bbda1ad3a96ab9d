"""Fine-tuning for the tasks that read subwords: the new text's pieces join the table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rnn_nlp.data.corpus import Example
from rnn_nlp.data.new_pieces import add_pieces
from rnn_nlp.data.tokenizer import TOKENIZER_FILE
from rnn_nlp.messages import say
from rnn_nlp.runtime.folder import Files, ModelFolder, Weights
from rnn_nlp.runtime.predictor import read_tokenizer
from rnn_nlp.training.recipe import Recipe


class SubwordRecipe(Recipe[Example]):
    def adapt(
        self, base: Any, new: Sequence[Example], old: Sequence[Example], options: Any
    ) -> tuple[dict[str, Any], Files]:
        texts = [list(self.sample_texts(examples)) for examples in (new, old)]
        tokenizer = add_pieces(base.tokenizer, *texts)
        if added := len(tokenizer) - len(base.tokenizer):
            say(f"Added {added:,} new pieces to the vocabulary.")
        return {"vocab": len(tokenizer)}, {TOKENIZER_FILE: tokenizer.model}

    def first_weights(self, base: Any, model: ModelFolder, new: Sequence[Example]) -> Weights:
        """A new piece starts as the mean of those that used to spell it."""
        weights, old, tokenizer = base.folder.weights(), base.tokenizer, read_tokenizer(model)
        spellings = [old.encode(tokenizer.decode([at])) for at in range(len(old), len(tokenizer))]
        table = weights["embedding/table"]
        weights["embedding/table"] = np.vstack(
            [table, *(table[ids].mean(axis=0) for ids in spellings)]
        )
        if (bias := weights.get("embedding/bias")) is not None:
            ids = [token for text in self.sample_texts(new) for token in tokenizer.encode(text)]
            counts = np.bincount(ids, minlength=len(tokenizer))
            weights["embedding/bias"] = np.append(bias, first_biases(bias, counts)[len(old) :])
        return weights


def first_biases(bias: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Output biases for tokens with these counts in new text, on the scale of a trained `bias`.

    A bias is a log frequency. A few steps could not move it far, so it starts in its place.
    """
    return np.log((counts + 0.1) / (2 * counts.sum())) + np.logaddexp.reduce(bias, dtype=float)
