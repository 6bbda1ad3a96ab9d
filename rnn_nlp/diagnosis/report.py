"""A diagnosis in numbers, in words and as a picture."""

import os
from collections.abc import Sequence
from typing import Literal, Self

import msgspec
import numpy as np

Verdict = Literal["vanishing", "exploding", "healthy"]

# Orders of magnitude in ten steps. Past the first, 30 steps back get a thousandth of the gradient.
_VANISHING, _EXPLODING = -1.0, 0.3
# The past is forgotten once leaving it out moves the final output by less than this share.
_NOTICED = 0.01
_ADVICE = {
    "vanishing": "Far inputs teach it almost nothing. If the task needs them, try a cell that "
    "starts with a longer memory (gru or mamba), or, if gates are saturated, more --weight-decay.",
    "exploding": "Far inputs swamp near ones. Lower --learning-rate or --clip-norm, raise "
    "--weight-decay, or try a gated cell.",
    "healthy": "Far inputs still teach it, and do not swamp near ones. Nothing needs to change.",
}


class LayerDiagnosis(msgspec.Struct):
    jacobian_norms: list[float]
    spectral_radius: float | None
    saturation: dict[str, float]


class Diagnosis(msgspec.Struct, kw_only=True):
    """Lists run by distance: index 0 is the last step. `docs/diagnose.md` defines each field."""

    subject: str
    verdict: Verdict
    reading: list[str]
    orders_per_ten_steps: float
    memory_steps: int
    spectral_radius: float | None
    gradient_norms: list[float]
    changes_without_the_past: dict[int, float]
    layers: list[LayerDiagnosis]

    @classmethod
    def of(
        cls,
        subject: str,
        gradients: np.ndarray,
        layers: Sequence[LayerDiagnosis],
        changes: dict[int, float],
    ) -> Self:
        rate = _orders_per_ten_steps(gradients)
        verdict: Verdict = "healthy"
        if not _VANISHING <= rate <= _EXPLODING:
            verdict = "vanishing" if rate < 0 else "exploding"
        noticed = max((count for count, change in changes.items() if change > _NOTICED), default=0)
        memory = min(count for count in changes if count > noticed)
        radii = [layer.spectral_radius for layer in layers if layer.spectral_radius is not None]
        reach = f"all {memory} steps" if memory == len(gradients) else f"about {memory} steps"
        reading = [
            f"Gradients are {verdict} in {subject}: they {'lose' if rate < 0 else 'gain'} "
            f"{abs(rate):.2f} orders of magnitude every ten steps.",
            _ADVICE[verdict],
            f"It remembers {reach}: with fewer, its final output moves by over 1%.",
            *(_about(number, layer) for number, layer in enumerate(layers, 1)),
        ]
        return cls(
            subject=subject,
            verdict=verdict,
            reading=reading,
            orders_per_ten_steps=round(rate, 3),
            memory_steps=memory,
            spectral_radius=max(radii, default=None),
            gradient_norms=gradients.tolist(),
            changes_without_the_past=changes,
            layers=list(layers),
        )

    def plot(self, path: str | os.PathLike[str]) -> None:
        from rnn_nlp import plots

        with plots.figure(path, (9, 6.4), [self.subject]) as figure:
            figure.suptitle(f"{self.subject[:1].upper()}{self.subject[1:]}: {self.verdict}")
            gradient, jacobian, memory, gates = figure.subplots(2, 2).flat
            gradient.semilogy(self.gradient_norms)
            gradient.set(title="Gradient of the final output by each input", xlabel="steps back")
            names = list(self.layers[0].saturation)
            share = 0.8 / len(self.layers)
            for at, layer in enumerate(self.layers):
                jacobian.semilogy(layer.jacobian_norms, label=f"layer {at + 1}")
                places = np.arange(len(names)) - 0.4 + share * (at + 0.5)
                gates.bar(places, list(layer.saturation.values()), share)
            jacobian.set(title="Norm of the product of Jacobians", xlabel="steps back")
            jacobian.legend()
            gates.set_xticks(range(len(names)), names)
            gates.set(title="Share of each gate that is saturated", ylim=(0, 1))
            counts, changes = zip(*self.changes_without_the_past.items(), strict=True)
            memory.plot(counts, changes, ".-")
            memory.axvline(self.memory_steps, color="grey", linestyle="--", label="within 1%")
            memory.set(title="Change in the final output", xlabel="last steps read", ylim=(0, None))
            memory.legend()
            for axes in figure.axes:
                axes.grid(alpha=0.3)


def _orders_per_ten_steps(gradients: np.ndarray) -> float:
    """The slope of the norms' logs. The last input has a way round the state, and is left out."""
    if not np.isfinite(gradients).all():
        return 99.0
    distances = np.flatnonzero(gradients > 1e-30)[int(len(gradients) > 2) :]
    if len(distances) < 2:
        return -99.0
    return float(10 * np.polyfit(distances, np.log10(gradients[distances]), 1)[0])


def _about(number: int, layer: LayerDiagnosis) -> str:
    norms, radius = layer.jacobian_norms, layer.spectral_radius
    parts = [f"product of Jacobians {norms[-1]:.2g} over {len(norms) - 1} steps"]
    parts += [f"spectral radius {radius:.2f}"] if radius is not None else []
    parts += [f"{name} {share:.0%} saturated" for name, share in layer.saturation.items()]
    return f"Layer {number}: {', '.join(parts)}."
