"""What sets fine-tuning apart, for every task: new words, rehearsal, before and after."""

import gzip
from collections.abc import Sequence
from typing import Any, Generic

import msgspec
import numpy as np
import safetensors.numpy

from rnn_nlp.data.corpus import Example, hold_out, joined
from rnn_nlp.data.new_pieces import add_pieces
from rnn_nlp.data.tokenizer import TOKENIZER_FILE, Tokenizer
from rnn_nlp.errors import InputError
from rnn_nlp.messages import say
from rnn_nlp.runtime.folder import (
    GRAPH_FILE,
    REHEARSAL_FILE,
    WEIGHTS_FILE,
    Files,
    ModelFolder,
    Scores,
)
from rnn_nlp.runtime.predictor import Predictor
from rnn_nlp.training.options import Options
from rnn_nlp.training.recipe import Recipe

_INVENTED_BYTES = (100_000, 2_000_000)


def pack_examples(examples: Sequence[Any]) -> bytes:
    """The content of a model's rehearsal file."""
    return gzip.compress(msgspec.json.encode(list(examples)), mtime=0)


def carried_examples(recipe: Recipe[Example], model: ModelFolder) -> list[Example]:
    """The sample that a ready model carries, and hands on to the models made from it."""
    if REHEARSAL_FILE not in model:
        return []
    text = gzip.decompress(model.read(REHEARSAL_FILE))
    return msgspec.json.decode(text, type=list[recipe.example_type])  # type: ignore[name-defined]


class FineTuning(Generic[Example]):
    """A base model, and the old examples that keep its skills alive."""

    def __init__(
        self, recipe: Recipe[Example], base: ModelFolder, old: Sequence[Example], options: Options
    ) -> None:
        for name in recipe.fixed_by_base:
            if getattr(options, name) not in (None, base.manifest.settings.get(name)):
                cause = f"fine-tuning keeps the base model's {name}"
                raise InputError(cause, "Leave that option out, or use train")
        self.base = base
        self._recipe = recipe
        self._seed = options.seed or 0
        self._before = recipe.predictor(base)
        # Both are needed later, and a fault in either should show now.
        base.read(WEIGHTS_FILE)
        base.read(GRAPH_FILE)
        self._has_own_old = bool(old)
        self._old, self._old_held_out = hold_out(
            old or carried_examples(recipe, base),
            recipe.key,
            share=0.1,
            most=recipe.held_out[1],
            seed=self._seed,
        )

    def rehearsal(self, new: Sequence[Example]) -> Sequence[Example]:
        """The user's earlier data, or else the base model's sample and what it makes up itself."""
        # A sample stands for a ready model, but not for what it has been taught since.
        if self._has_own_old or (self._old and not self.base.manifest.training.get("fine_tunings")):
            return self._old
        least, most = _INVENTED_BYTES
        wanted = min(max(10 * self._recipe.size(new), least), most)
        return joined(self._old, self._recipe.invent(self._before, new, wanted, self._seed))

    def assets(self, new: Sequence[Example], rehearsal: Sequence[Example]) -> Files:
        """The base model's files, with the new text's characters and frequent words added."""
        recipe = self._recipe
        texts = [list(recipe.sample_texts(examples)) for examples in (new, self._old or rehearsal)]
        tokenizer = add_pieces(self._before.tokenizer, *texts)
        if added := len(tokenizer) - len(self._before.tokenizer):
            say(f"Added {added:,} new pieces to the vocabulary.")
        carried = (
            {REHEARSAL_FILE: self.base.read(REHEARSAL_FILE)} if REHEARSAL_FILE in self.base else {}
        )
        return {TOKENIZER_FILE: tokenizer.model, **carried, **recipe.adapt(self.base, new)}

    def first_weights(self, tokenizer: Tokenizer, new: Sequence[Example]) -> dict[str, np.ndarray]:
        """The base weights. A new piece starts as the mean of those that used to spell it."""
        weights = safetensors.numpy.load(self.base.read(WEIGHTS_FILE))
        old = self._before.tokenizer
        spellings = [old.encode(tokenizer.decode([new])) for new in range(len(old), len(tokenizer))]
        table, bias = weights["embedding/table"], weights["embedding/bias"]
        weights["embedding/table"] = np.vstack(
            [table, *(table[ids].mean(axis=0) for ids in spellings)]
        )
        # A bias is a log frequency. A few steps could not move it far, so it starts in its place.
        ids = [token for text in self._recipe.sample_texts(new) for token in tokenizer.encode(text)]
        counts = np.bincount(ids, minlength=len(tokenizer))[len(old) :]
        shares = (counts + 0.1) / (2 * len(ids))
        weights["embedding/bias"] = np.append(
            bias, np.log(shares) + np.logaddexp.reduce(bias, dtype=float)
        )
        return weights

    def compare(self, after: Predictor, new: Sequence[Example]) -> dict[str, Scores]:
        """Print and give both models' scores on held-out new data, and on old if there is any."""
        scores: dict[str, Scores] = {}
        for name, examples in (("new", new), ("old", self._old_held_out)):
            if examples:
                first, last = self._before.evaluate(examples), after.evaluate(examples)
                scores |= {f"{name}_before": first, f"{name}_after": last}
                changes = ", ".join(f"{key} {first[key]:g} -> {last[key]:g}" for key in first)
                say(f"Before and after, on {name} data: {changes}")
        return scores
