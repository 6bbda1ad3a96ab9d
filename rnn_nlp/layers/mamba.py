"""A selective state-space block."""

from typing import Any

import numpy as np
from keras import ops

from rnn_nlp.layers.cell import Cell, Gates, Shape, State, Tensor, serializable
from rnn_nlp.layers.scan import is_exporting, linear_scan

_TAPS = 4


@serializable
class MambaCell(Cell, kind="mamba"):
    """Mamba (Gu and Dao, 2023): a short convolution, then a linear memory that the input steers.

    Each of `width` channels has `memory` numbers. The state is (the last three inputs of the
    convolution, the memory). A sequence is computed by a parallel scan, with the result of `step`.
    """

    def __init__(self, width: int, memory: int = 4, **kwargs: Any) -> None:
        super().__init__(width, **kwargs)
        self.memory = memory

    @property
    def state_size(self) -> tuple[int, ...]:
        return ((_TAPS - 1) * self.width, self.memory * self.width)

    def build(self, input_shape: Shape) -> None:
        width, rank = self.width, -(-self.width // 16)

        def matrix(name: str, *shape: int | None) -> Any:
            return self.add_weight(shape, "glorot_uniform", name=name)

        # Flat, so that optimizers for matrices leave them to Adam, and do not decay them.
        def vector(name: str, values: np.ndarray) -> Any:
            return self.add_weight(
                values.shape, lambda _, dtype: ops.cast(values, dtype), name=name
            )

        self.kernel = matrix("kernel", input_shape[-1], 2 * width)
        self.taps = vector("taps", np.repeat([0.1, 0.2, 0.4, 1.0], width))
        self.bias = vector("bias", np.zeros(width))
        self.selection = matrix("selection", width, 2 * self.memory + rank)
        self.pace = matrix("pace", rank, width)
        self.pace_bias = vector("pace_bias", np.log(np.expm1(np.geomspace(1e-3, 1e-1, width))))
        self.log_decay = vector("log_decay", np.log(np.arange(self.memory) + 1.0).repeat(width))
        self.skip = vector("skip", np.ones(width))
        self.projection = matrix("projection", width, width)

    def project(self, inputs: Tensor) -> Tensor:
        return ops.matmul(inputs, self.kernel)

    def gates(self, projected: Tensor, state: State) -> Gates:
        _, kept, _, _ = self._selected(self._window(projected, state))
        return {"forget": kept}

    def step(self, projected: Tensor, state: State) -> tuple[Tensor, State]:
        window = self._window(projected, state)
        signal, kept, written, read = self._selected(window)
        memory = kept * self._unflattened(state[1]) + written
        following = (ops.concatenate(window[1:], axis=-1), self._flattened(memory))
        return self._output(projected, signal, memory, read), following

    def sequence(
        self, projected: Tensor, state: State, mask: Tensor | None, reverse: bool
    ) -> tuple[State, Tensor]:
        if is_exporting():
            return super().sequence(projected, state, mask, reverse)
        if reverse:
            mask = None if mask is None else ops.flip(mask, 0)
            state, outputs = self.sequence(ops.flip(projected, 0), state, mask, False)
            return state, ops.flip(outputs, 0)
        time, batch, _ = ops.shape(projected)
        flat = ops.reshape(projected, (-1, 2 * self.width))
        window, last = self._windows(projected[..., : self.width], state[0], mask)
        window = [ops.reshape(part, (-1, self.width)) for part in window]
        signal, kept, written, read = self._selected(window, mask)
        shape = (time, batch, self.memory, self.width)
        memories = linear_scan(
            ops.reshape(kept, shape), ops.reshape(written, shape), self._unflattened(state[1])
        )
        outputs = self._output(flat, signal, self._unflattened(memories), read)
        state = (last, self._flattened(memories[-1]))
        return state, ops.reshape(outputs, (time, batch, self.width))

    def _window(self, projected: Tensor, state: State) -> list[Tensor]:
        return [*ops.split(state[0], _TAPS - 1, axis=-1), projected[:, : self.width]]

    def _windows(
        self, inputs: Tensor, first: Tensor, mask: Tensor | None
    ) -> tuple[list[Tensor], Tensor]:
        """The window of every step, tap by tap, and the state's part after the last step."""
        time, batch, _ = ops.shape(inputs)
        history = ops.concatenate([ops.stack(ops.split(first, _TAPS - 1, axis=-1)), inputs])
        if mask is None:
            last = ops.concatenate([history[at] for at in range(1 - _TAPS, 0)], axis=-1)
            return [history[tap : tap + 1 - _TAPS or None] for tap in range(_TAPS)], last
        # A window reaches over masked steps, to the real ones before them.
        real = ops.pad(ops.cast(mask[..., 0], "int32"), [[_TAPS - 1, 0], [0, 0]], constant_values=1)
        times = ops.expand_dims(ops.arange(time + _TAPS - 1), 1)
        real_first = ops.argsort(times + (1 - real) * (time + _TAPS), axis=0)
        rows = ops.arange(batch)
        places = ops.reshape(real_first * batch + rows, (-1,))
        counts = ops.cumsum(real, axis=0)[_TAPS - 2 :] - (_TAPS - 1)
        history = ops.reshape(history, (-1, self.width))
        earlier = [
            ops.take(history, ops.take(places, (counts + tap) * batch + rows), axis=0)
            for tap in range(_TAPS - 1)
        ]
        last = ops.concatenate([part[-1] for part in earlier], axis=-1)
        return [*(part[:-1] for part in earlier), inputs], last

    def _selected(self, window: list[Tensor], mask: Tensor | None = None) -> tuple[Tensor, ...]:
        """The convolved signal, and what the memory keeps, is given, and has read from it.

        The last three are float32: bfloat16 would round a slow decay to none.
        """
        taps = zip(window, ops.split(self.taps, _TAPS), strict=True)
        signal = ops.silu(sum((part * tap for part, tap in taps), self.bias))
        chosen = ops.matmul(signal, self.selection)
        write, read, pace = ops.split(chosen, [self.memory, 2 * self.memory], axis=-1)
        # LiteRT's softplus would overflow without the bound.
        pace = ops.minimum(ops.cast(ops.matmul(pace, self.pace) + self.pace_bias, "float32"), 30.0)
        pace = ops.softplus(pace)
        if mask is not None:
            pace *= ops.cast(ops.reshape(mask, (-1, 1)), "float32")
        write, read = (ops.expand_dims(ops.cast(part, "float32"), 2) for part in (write, read))
        kept = ops.exp(ops.expand_dims(pace, 1) * -ops.exp(self._unflattened(self.log_decay)))
        return signal, kept, write * ops.expand_dims(pace * ops.cast(signal, "float32"), 1), read

    def _output(self, projected: Tensor, signal: Tensor, memory: Tensor, read: Tensor) -> Tensor:
        found = ops.cast(ops.sum(memory * read, axis=1), signal.dtype) + signal * self.skip
        return ops.matmul(found * ops.silu(projected[:, self.width :]), self.projection)

    def _unflattened(self, memory: Tensor) -> Tensor:
        return ops.reshape(ops.cast(memory, "float32"), (-1, self.memory, self.width))

    def _flattened(self, memory: Tensor) -> Tensor:
        return ops.cast(ops.reshape(memory, (-1, self.memory * self.width)), self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "memory": self.memory}
