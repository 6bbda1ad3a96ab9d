"""The tagger's network: features of each word, the shared encoder, and a CRF."""

from collections.abc import Mapping

import keras
from keras import ops

from rnn_nlp.data.tag_schemes import allowed_steps
from rnn_nlp.layers import CRF
from rnn_nlp.layers.cell import State, Tensor
from rnn_nlp.tasks.tagging.features import SLOTS
from rnn_nlp.tasks.tagging.settings import Settings
from rnn_nlp.training.encoder import EncoderNetwork, Table, encoder_signatures
from rnn_nlp.training.network import Signature


class TaggingNetwork(EncoderNetwork):
    def __init__(self, settings: Settings, dropout: float = 0.0) -> None:
        super().__init__(settings, dropout, name="tagging")
        tags, self._half = settings.tags(), (settings.width + 1) // 2
        self.embedding = Table(settings.vocab, self._half, name="embedding")
        self.join = self.add_weight((4 * self._half, settings.width), "glorot_uniform", name="join")
        small = keras.initializers.RandomNormal(stddev=0.01)
        self.label_table = self.add_weight((len(tags), settings.width), small, name="label_table")
        self.label_bias = self.add_weight((len(tags),), "zeros", name="label_bias")
        self.crf = CRF(len(tags), allowed_steps(tags) if settings.marks_spans else None, name="crf")
        self.crf.build()
        self.built = True

    def call(
        self, batch: Mapping[str, Tensor], carry: State, training: bool = False
    ) -> tuple[Tensor, Tensor, State]:
        mask = batch["tokens"][..., 0] != 0
        scores = self.scores(batch["tokens"], training)
        losses = self.crf(scores, batch["tags"], mask=mask)
        return ops.sum(losses), ops.sum(ops.cast(mask, "float32")) + 1e-6, carry

    def scores(self, tokens: Tensor, training: bool = False) -> Tensor:
        """(batch, time, slots) -> (batch, time, tags)."""
        batch, time, _ = ops.shape(tokens)
        vectors = self._embed(ops.reshape(tokens, (-1, len(SLOTS))))
        vectors = ops.reshape(vectors, (batch, time, self.join.shape[1]))
        return self._scored(self.encoded(vectors, tokens[..., 0] != 0, training))

    def signatures(self) -> dict[str, Signature]:
        return {
            "embed": Signature(
                lambda tokens: {"vectors": self._embed(tokens)},
                {"tokens": ((None, len(SLOTS)), "int32")},
                "Each word's vector, from the ids of its features. The last merge gives each "
                "word a score for each tag; the tags are the best path with `transitions.json`.",
            ),
            **encoder_signatures(self.encoder, lambda found: self._scored(self.output_norm(found))),
        }

    def _embed(self, tokens: Tensor) -> Tensor:
        """The word, its shape, the sum of its beginnings and that of its endings, joined."""
        rows = self.embedding(ops.reshape(tokens, (-1,)))
        parts = ops.split(ops.reshape(rows, (-1, len(SLOTS) * self._half)), len(SLOTS), axis=1)
        groups = [*parts[:2], sum(parts[3:5], parts[2]), sum(parts[6:], parts[5])]
        return ops.matmul(ops.concatenate(groups, axis=1), ops.cast(self.join, rows.dtype))

    def _scored(self, vectors: Tensor) -> Tensor:
        table, bias = (ops.cast(v, vectors.dtype) for v in (self.label_table, self.label_bias))
        return ops.matmul(vectors, ops.transpose(table)) + bias
