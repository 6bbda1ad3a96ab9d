"""What the networks that predict tokens share: the table, the head on top of it, and the loss."""

from collections.abc import Iterable, Mapping

import numpy as np
from keras import ops

from rnn_nlp.data.batching import Batch
from rnn_nlp.data.tokenizer import PAD
from rnn_nlp.layers import FeedForward, Normalization, TiedEmbedding
from rnn_nlp.layers.cell import Tensor
from rnn_nlp.layers.stacked import sequence_dropout
from rnn_nlp.runtime.settings import NetworkSettings
from rnn_nlp.training.network import Network


class TokenNetwork(Network):
    """Predicts each token of a batch's `target` (batch, time) from those before it."""

    def __init__(self, settings: NetworkSettings, dropout: float, name: str) -> None:
        super().__init__(name=name)
        self.embedding = TiedEmbedding(settings.vocab, settings.width, name="embedding")
        self.feed_forward = FeedForward(settings.width * 3 // 2, name="feed_forward")
        self.feed_forward_norm = Normalization(name="feed_forward_norm")
        self.output_norm = Normalization(name="output_norm")
        self.dropout = sequence_dropout(dropout)
        for layer in (self.embedding, self.feed_forward, self.feed_forward_norm, self.output_norm):
            layer.build((None, None, settings.width))

    def dropped(self, vectors: Tensor, training: bool) -> Tensor:
        return self.dropout(vectors, training=True) if training else vectors

    def head(self, vectors: Tensor, training: bool) -> Tensor:
        """From the last recurrent layer's output to what the table turns into logits."""
        vectors += self.feed_forward(self.dropped(self.feed_forward_norm(vectors), training))
        return self.dropped(self.output_norm(vectors), training)

    def probabilities(self, vectors: Tensor) -> Tensor:
        return ops.softmax(self.embedding(vectors, reverse=True))

    def token_loss(
        self, vectors: Tensor, batch: Mapping[str, Tensor], smoothing: float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """The summed loss, and the number of tokens in it."""
        expected = predicted_tokens(batch)
        losses = self.embedding.cross_entropy(vectors, expected, smoothing, batch.get("sample"))
        counted = ops.cast(expected != PAD, "float32")
        return ops.sum(losses * counted), ops.sum(counted)

    def count_tokens(self, batches: Iterable[Batch]) -> np.ndarray:
        """How often each id is predicted in the batches."""
        tokens = np.concatenate([predicted_tokens(batch).ravel() for batch in batches])
        return np.bincount(tokens[tokens != PAD], minlength=self.embedding.vocab)


def predicted_tokens(batch: Mapping[str, Tensor]) -> Tensor:
    return batch["target"][:, 1:]
