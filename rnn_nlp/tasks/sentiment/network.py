"""The classifier's network: the shared encoder, pooled over the whole text."""

from collections.abc import Mapping

import keras
from keras import ops

from rnn_nlp.data.tokenizer import PAD
from rnn_nlp.layers.cell import State, Tensor
from rnn_nlp.tasks.sentiment.settings import Settings
from rnn_nlp.training.encoder import EncoderNetwork, Table, encoder_signatures
from rnn_nlp.training.network import Signature

_LABEL_SMOOTHING = 0.05


class SentimentNetwork(EncoderNetwork):
    """Each feature's highest value and its mean over the text decide the label."""

    def __init__(self, settings: Settings, dropout: float = 0.0) -> None:
        super().__init__(settings, dropout, name="sentiment")
        self.width = settings.width
        self.embedding = Table(settings.vocab, settings.width, name="embedding")
        shape = (len(settings.labels), 2 * settings.width)
        small = keras.initializers.RandomNormal(stddev=0.01)
        self.label_table = self.add_weight(shape, small, name="label_table")
        self.label_bias = self.add_weight(shape[:1], "zeros", name="label_bias")
        self.built = True

    def call(
        self, batch: Mapping[str, Tensor], carry: State, training: bool = False
    ) -> tuple[Tensor, Tensor, State]:
        targets, weights = (ops.cast(batch[name], "float32") for name in ("targets", "weights"))
        targets += _LABEL_SMOOTHING * (ops.mean(targets, axis=1, keepdims=True) - targets)
        logs = ops.log_softmax(self.logits(batch["tokens"], training))
        return -ops.sum(weights * ops.sum(targets * logs, axis=1)), ops.sum(weights) + 1e-6, carry

    def logits(self, tokens: Tensor, training: bool = False) -> Tensor:
        """(texts, segments, time) -> (texts, labels), in float32."""
        texts, _, time = ops.shape(tokens)
        segments = ops.reshape(tokens, (-1, time))
        vectors = ops.relu(self.encoded(self.embedding(segments), segments != PAD, training))
        mask = ops.cast(ops.reshape(tokens != PAD, (texts, -1, 1)), vectors.dtype)
        vectors = ops.reshape(vectors, (texts, -1, self.width)) * mask
        # Summed in float32: bfloat16 cannot count past 256.
        counts, sums = (ops.sum(ops.cast(part, "float32"), axis=1) for part in (mask, vectors))
        mean = ops.cast(sums / ops.maximum(counts, 1), vectors.dtype)
        return ops.cast(self._classify(ops.max(vectors, axis=1), mean)["logits"], "float32")

    def signatures(self) -> dict[str, Signature]:
        pooled = ((None, self.width), "float32")
        return {
            "embed": Signature(
                lambda tokens: {"vectors": self.embedding(tokens)},
                {"tokens": ((None,), "int32")},
                "Each token's vector. Encode a long text in segments of 64 tokens.",
            ),
            **encoder_signatures(self.encoder, lambda found: ops.relu(self.output_norm(found))),
            "classify": Signature(
                self._classify,
                {"highest": pooled, "mean": pooled},
                "From the highest value and the mean of the last merge's results, over all of a "
                "text's tokens, to the network's logits. Multiply them by the manifest's `scale`, "
                "and add the n-grams' weights.",
            ),
        }

    def _classify(self, highest: Tensor, mean: Tensor) -> dict[str, Tensor]:
        table, bias = (ops.cast(v, mean.dtype) for v in (self.label_table, self.label_bias))
        # The highest values are all well above zero, which would only make training unsteady.
        pooled = ops.concatenate([0.3 * highest, mean], axis=-1)
        logits = ops.matmul(pooled, ops.transpose(table)) + bias
        return {"logits": logits, "probabilities": ops.softmax(logits)}
