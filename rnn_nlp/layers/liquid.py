"""A continuous-time cell in closed form."""

from typing import Any

from keras import ops

from rnn_nlp.layers.cell import Gates, MatmulCell, Shape, State, Tensor, serializable


@serializable
class LiquidCell(MatmulCell, kind="liquid"):
    """Closed-form continuous-time network (Hasani et al., 2022). The state is (hidden,).

    As time passes, each unit moves from one value to another, at a rate of its own. Input and
    state choose all three. With `timed`, an input's last feature is the time since the step
    before; without, that time is 1.
    """

    def __init__(self, width: int, timed: bool = False, **kwargs: Any) -> None:
        super().__init__(width, **kwargs)
        self.timed = timed

    def build(self, input_shape: Shape) -> None:
        self.add_matrices((int(input_shape[-1] or 0) - self.timed,), 4 * self.width)

    def project(self, inputs: Tensor) -> Tensor:
        if not self.timed:
            return super().project(inputs)
        return ops.concatenate([super().project(inputs[..., :-1]), inputs[..., -1:]], axis=-1)

    def gates(self, projected: Tensor, state: State) -> Gates:
        sums, gap = (projected[:, :-1], projected[:, -1:]) if self.timed else (projected, 1.0)
        early, late, rate, offset = ops.split(sums + ops.matmul(state[0], self.recurrent), 4, -1)
        return {
            "time": ops.sigmoid(offset - rate * gap),
            "candidate": ops.tanh(early),
            "late_candidate": ops.tanh(late),
        }

    def step(self, projected: Tensor, state: State) -> tuple[Tensor, State]:
        gates = self.gates(projected, state)
        late = gates["late_candidate"]
        hidden = late + gates["time"] * (gates["candidate"] - late)
        return hidden, (hidden,)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "timed": self.timed}
