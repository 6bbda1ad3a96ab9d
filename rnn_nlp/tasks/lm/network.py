"""The language model's network, as a loss over windows and as a step for export."""

from collections.abc import Mapping

from keras import ops

from rnn_nlp.layers import Stacked
from rnn_nlp.layers.cell import State, Tensor
from rnn_nlp.tasks.lm.settings import Settings
from rnn_nlp.training.network import Signature, join_state, make_cell, split_state
from rnn_nlp.training.token_network import TokenNetwork


class LanguageNetwork(TokenNetwork):
    def __init__(self, settings: Settings, dropout: float = 0.0) -> None:
        super().__init__(settings, dropout, name="lm")
        cells = [make_cell(settings.cell, settings.width) for _ in range(settings.layers)]
        self.stack = Stacked(cells, dropout=dropout / 2, name="stack")
        self.stack.build((None, None, settings.width))
        self.built = True

    def initial_carry(self, batch: int) -> State:
        return tuple(ops.zeros((batch, size), self.compute_dtype) for size in self.stack.state_size)

    def call(
        self, batch: Mapping[str, Tensor], carry: State, training: bool = False
    ) -> tuple[Tensor, Tensor, State]:
        state = tuple(part * ops.cast(batch["remember"], part.dtype) for part in carry)
        vectors = self.dropped(self.embedding(batch["target"][:, :-1]), training)
        vectors, state = self.stack(vectors, initial_state=state, training=training)
        return *self.token_loss(self.head(vectors, training), batch), state

    def signatures(self) -> dict[str, Signature]:
        inputs = {
            "token": ((None,), "int32"),
            "state": ((None, sum(self.stack.state_size)), "float32"),
        }
        description = (
            "From a token to the next one's probabilities. A text starts with the token of a line "
            "end. `vector` is the state's summary, which a cache compares."
        )
        return {"step": Signature(self._step, inputs, description)}

    def _step(self, token: Tensor, state: Tensor) -> dict[str, Tensor]:
        vectors, parts = self.stack.step(
            self.embedding(token), split_state(state, self.stack.state_size)
        )
        vectors = self.head(vectors, False)
        return {
            "probabilities": self.probabilities(vectors),
            "state": join_state(parts),
            "vector": vectors,
        }
