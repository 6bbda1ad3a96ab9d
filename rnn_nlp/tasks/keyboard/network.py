"""The language model's network, with the ranking of words inside the exported graph."""

from keras import ops

from rnn_nlp.layers.cell import Tensor
from rnn_nlp.tasks.lm.network import LanguageNetwork
from rnn_nlp.training.network import Signature

_RANKED = 8


class KeyboardNetwork(LanguageNetwork):
    def signatures(self) -> dict[str, Signature]:
        bound = ((None,), "int32")
        return {
            "step": Signature(
                self.advance,
                self.step_inputs(),
                "Reads one token. A message starts with the id 3. Keep `state` for the next "
                "token, and give `vector` to `rank`.",
            ),
            "rank": Signature(
                self._rank,
                {"vector": ((None, self.embedding.width), "float32"), "first": bound, "end": bound},
                "The likeliest next words among the ids from `first` up to, but without, `end`: "
                "their `ids`, best first, and their probabilities as `scores`. Where the range has "
                "too few, the remaining scores are -1. `probabilities` covers every id.",
            ),
        }

    def _rank(self, vector: Tensor, first: Tensor, end: Tensor) -> dict[str, Tensor]:
        probabilities = self.probabilities(vector)
        ids = ops.expand_dims(ops.arange(self.embedding.vocab, dtype="float32"), 0)
        first, end = (ops.expand_dims(ops.cast(bound, "float32"), 1) for bound in (first, end))
        # 1 inside the range and 0 outside. Arithmetic runs several times faster than a select.
        inside = ops.clip(ops.minimum(ids - first + 1, end - ids), 0, 1)
        scores, best = ops.top_k(
            probabilities * inside + (inside - 1), min(_RANKED, self.embedding.vocab)
        )
        return {"ids": best, "scores": scores, "probabilities": probabilities}
