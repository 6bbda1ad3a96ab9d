"""The translation network, as a loss over sequences and as steps for export."""

from collections.abc import Iterable, Mapping

from rnn_nlp.data.tokenizer import PAD
from rnn_nlp.layers import Attention, Normalization, Stacked
from rnn_nlp.layers.cell import State, Tensor
from rnn_nlp.tasks.translation.settings import Settings
from rnn_nlp.training.encoder import encoder_signatures
from rnn_nlp.training.network import Signature, join_state, make_cell, split_state
from rnn_nlp.training.token_network import TokenNetwork

_LABEL_SMOOTHING = 0.1


class TranslationNetwork(TokenNetwork):
    """Attention sits between the decoder's layers, never inside a loop over time, so training
    does it for all steps at once. One table embeds both languages and gives the logits.
    """

    def __init__(self, settings: Settings, dropout: float = 0.0) -> None:
        super().__init__(settings, dropout, name="translation")
        width = self.width = settings.width
        halves = [make_cell(settings.cell, width // 2) for _ in range(settings.encoder_layers)]
        self.encoder = Stacked(halves, bidirectional=True, dropout=dropout, name="encoder")
        cells = [make_cell(settings.cell, width) for _ in range(settings.layers)]
        self.decoder = Stacked(cells, dropout=dropout, name="decoder")
        levels = range(settings.layers)
        self.attentions = [Attention(settings.heads, name=f"attention_{at}") for at in levels]
        self.query_norms = [Normalization(name=f"query_norm_{at}") for at in levels]
        self.memory_norm = Normalization(name="memory_norm")

        shape = (None, None, width)
        self.encoder.build(shape)
        self.decoder.build(shape)
        for norm in (self.memory_norm, *self.query_norms):
            norm.build(shape)
        for attention in self.attentions:
            attention.build(shape, shape)
        self.built = True

    def call(
        self, batch: Mapping[str, Tensor], carry: State, training: bool = False
    ) -> tuple[Tensor, Tensor, State]:
        outputs = self.outputs(batch["source"], batch["target"][:, :-1], training)
        return *self.token_loss(outputs, batch, _LABEL_SMOOTHING if training else 0), carry

    def outputs(self, source: Tensor, target: Tensor, training: bool = False) -> Tensor:
        """(batch, target time, width): what the embedding turns into the next token's logits."""
        mask = source != PAD
        embedded = self.dropped(self.embedding(source), training)
        memory = self.memory_norm(self.encoder(embedded, mask=mask, training=training)[0])
        vectors = self.dropped(self.embedding(target), training)
        for block, norm, attention in self._levels():
            # No mask: the target's padding comes last, where it can change nothing.
            vectors, _ = block(vectors, training=training)
            vectors += attention(norm(vectors), memory, memory_mask=mask)[0]
        return self.head(vectors, training)

    def reader(self, ids: Tensor) -> tuple[Stacked, Tensor]:
        return self.encoder, self.embedding(ids)

    def signatures(self) -> dict[str, Signature]:
        ids = ((None,), "int32")
        found = {
            "embed": Signature(
                lambda tokens: {"vectors": self.embedding(tokens)},
                {"tokens": ids},
                "Each source token's vector. The source is a space, the text and the end id 3.",
            )
        }
        found |= encoder_signatures(self.encoder, self.memory_norm)
        found["decode"] = Signature(
            self._decode,
            {
                "token": ids,
                "state": ((None, sum(self.decoder.state_size)), "float32"),
                "memory": ((None, None, self.width), "float32"),
                "mask": ((None, None), "float32"),
            },
            "From the last target token (at first the start id 2) to the next one's probabilities. "
            "`memory` (batch, time, width) is the last merge's result; `mask` is 1 for its real "
            "tokens and 0 for padding. Stop at the end id 3.",
        )
        return found

    def _decode(
        self, token: Tensor, state: Tensor, memory: Tensor, mask: Tensor
    ) -> dict[str, Tensor]:
        vectors, following = self.embedding(token), ()
        states = self.decoder.split_state(split_state(state, self.decoder.state_size))
        for (block, norm, attention), part in zip(self._levels(), states, strict=True):
            vectors, part = block.step(vectors, part)
            read, weights = attention.step(norm(vectors), memory, mask)
            vectors, following = vectors + read, following + part
        probabilities = self.probabilities(self.head(vectors, False))
        return {
            "probabilities": probabilities,
            "state": join_state(following),
            "attention": weights,
        }

    def _levels(self) -> Iterable[tuple[Tensor, Tensor, Attention]]:
        return zip(self.decoder.blocks, self.query_norms, self.attentions, strict=True)
