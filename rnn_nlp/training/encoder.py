"""The stacked, bidirectional encoder of translation, sentiment and tagging, as exported steps."""

from collections.abc import Callable

import keras
from keras import ops

from rnn_nlp.layers import Block, Normalization, Stacked
from rnn_nlp.layers.cell import Tensor
from rnn_nlp.layers.stacked import sequence_dropout
from rnn_nlp.runtime.settings import NetworkSettings
from rnn_nlp.training.network import Network, Signature, join_state, make_cell, split_state


class Table(keras.Layer):
    """Ids to vectors. Its rows start small, so that one which is seldom trained says little."""

    def __init__(self, vocab: int, width: int, name: str) -> None:
        super().__init__(name=name)
        spread = keras.initializers.RandomNormal(stddev=0.02)
        self.table = self.add_weight((vocab, width), spread, name="table")
        self.built = True

    def call(self, ids: Tensor) -> Tensor:
        return ops.take(self.table, ids, axis=0) * 4


class EncoderNetwork(Network):
    """What the networks that label text share: from each token's vector to one in context."""

    def __init__(self, settings: NetworkSettings, dropout: float, name: str) -> None:
        super().__init__(name=name)
        cells = [make_cell(settings.cell, settings.width * 3 // 4) for _ in range(settings.layers)]
        self.encoder = Stacked(cells, bidirectional=True, dropout=dropout, name="encoder")
        self.output_norm = Normalization(name="output_norm")
        self.dropout = sequence_dropout(dropout)
        for layer in (self.encoder, self.output_norm):
            layer.build((None, None, settings.width))

    def reader(self, ids: Tensor) -> tuple[Stacked, Tensor]:
        return self.encoder, self.signatures()["embed"].function(tokens=ids)["vectors"]

    def encoded(self, vectors: Tensor, mask: Tensor, training: bool) -> Tensor:
        vectors, _ = self.encoder(
            self.dropout(vectors, training=training), mask=mask, training=training
        )
        return self.dropout(self.output_norm(vectors), training=training)


def encoder_signatures(
    encoder: Stacked, finish: Callable[[Tensor], Tensor]
) -> dict[str, Signature]:
    """Two signatures for each layer. `finish` is applied to the last one's result."""
    found: dict[str, Signature] = {}
    for level, block in enumerate(encoder.blocks):
        is_last = block is encoder.blocks[-1]
        found |= _level_signatures(level, block, finish if is_last else lambda vectors: vectors)
    return found


def _level_signatures(
    level: int, block: Block, finish: Callable[[Tensor], Tensor]
) -> dict[str, Signature]:
    def encode(forward: Tensor, backward: Tensor, state: Tensor) -> dict[str, Tensor]:
        parts = split_state(state, block.state_size)
        forward, backward, parts = block.rnn.step(block.norm(forward), block.norm(backward), parts)
        return {"forward": forward, "backward": backward, "state": join_state(parts)}

    def merge(inputs: Tensor, outputs: Tensor) -> dict[str, Tensor]:
        return {"vectors": finish(block.merge(inputs, outputs))}

    vectors = ((None, block.width), "float32")
    state = ((None, sum(block.state_size)), "float32")
    return {
        f"encode_{level}": Signature(
            encode,
            {"forward": vectors, "backward": vectors, "state": state},
            f"Step n of encoder layer {level}, in both directions: `forward` is the n-th "
            "vector from the start, and `backward` the n-th from the end.",
        ),
        f"merge_{level}": Signature(
            merge,
            {"inputs": vectors, "outputs": ((None, block.rnn.width), "float32")},
            f"Finishes encoder layer {level}, with a row for each token: the layer's `inputs`, "
            "and as `outputs` that token's forward and backward results side by side.",
        ),
    }
