"""The language model's network, as a loss over windows and as a step for export."""

from collections.abc import Mapping

from keras import ops

from rnn_nlp.layers import Stacked
from rnn_nlp.layers.cell import Shape, State, Tensor
from rnn_nlp.runtime.settings import NetworkSettings
from rnn_nlp.training.network import Signature, join_state, make_cell, split_state
from rnn_nlp.training.token_network import TokenNetwork


class LanguageNetwork(TokenNetwork):
    def __init__(self, settings: NetworkSettings, dropout: float = 0.0) -> None:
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

    def reader(self, ids: Tensor) -> tuple[Stacked, Tensor]:
        return self.stack, self.embedding(ids)

    def signatures(self) -> dict[str, Signature]:
        description = (
            "From a token to the next one's probabilities. A text starts with the token of a line "
            "end. `vector` is the state's summary, which a cache compares."
        )
        return {"step": Signature(self._step, self.step_inputs(), description)}

    def step_inputs(self) -> dict[str, tuple[Shape, str]]:
        state = ((None, sum(self.stack.state_size)), "float32")
        return {"token": ((None,), "int32"), "state": state}

    def advance(self, token: Tensor, state: Tensor) -> dict[str, Tensor]:
        """One step, up to the vector that the table turns into logits."""
        vectors, parts = self.stack.step(
            self.embedding(token), split_state(state, self.stack.state_size)
        )
        return {"state": join_state(parts), "vector": self.head(vectors, False)}

    def _step(self, token: Tensor, state: Tensor) -> dict[str, Tensor]:
        outputs = self.advance(token, state)
        return {"probabilities": self.probabilities(outputs["vector"]), **outputs}
