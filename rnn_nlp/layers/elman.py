"""The plainest recurrent cell."""

from keras import ops

from rnn_nlp.layers.cell import Gates, MatmulCell, Shape, State, Tensor, serializable


@serializable
class ElmanCell(MatmulCell, kind="elman"):
    """h = tanh(Wx + Uh + b) (Elman, 1990). The state is (hidden,)."""

    def build(self, input_shape: Shape) -> None:
        self.add_matrices(input_shape, self.width)

    def gates(self, projected: Tensor, state: State) -> Gates:
        return {"candidate": ops.tanh(projected + ops.matmul(state[0], self.recurrent))}

    def step(self, projected: Tensor, state: State) -> tuple[Tensor, State]:
        hidden = self.gates(projected, state)["candidate"]
        return hidden, (hidden,)
