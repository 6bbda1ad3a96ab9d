"""What a run shows: a progress bar while it lasts, and a learning curve after."""

import io
import math
from collections.abc import Sequence
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from rnn_nlp.training.run_folder import Check, Position

CURVE_FILE = "learning_curve.png"


class ProgressBar(Progress):
    """A bar on a terminal. Each check also prints a line, which is all that a log gets."""

    def __init__(self) -> None:
        console = Console(stderr=True, highlight=False, soft_wrap=True)
        super().__init__(
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.description}"),
            console=console,
            transient=True,
            refresh_per_second=2,
            disable=not console.is_terminal,
        )
        self._task = self.add_task("starting", total=1)

    def show(self, position: Position, loss: float) -> None:
        status = f"epoch {position.epoch + 1}  loss {loss:.3f}  {_time_left(position)}"
        self.update(self._task, completed=position.progress, description=status)

    def report(self, position: Position) -> None:
        check = position.checks[-1]
        valid = "" if check.valid_loss is None else f"  validation {check.valid_loss:.3f}"
        self.console.print(
            f"{position.progress:4.0%}  {check.epochs:5.1f} epochs  "
            f"loss {check.train_loss:.3f}{valid}  {_time_left(position)}"
        )


def _time_left(position: Position) -> str:
    left = position.seconds * (1 / max(position.progress, 1e-6) - 1)
    return f"{timedelta(seconds=round(left))} left"


def learning_curve(checks: Sequence[Check], best: int) -> bytes:
    """A PNG of the losses against time."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    minutes = [check.seconds / 60 for check in checks]
    axes.plot(
        minutes, [check.train_loss for check in checks], ".-", label="training (with dropout)"
    )
    if (kept := checks[best].valid_loss) is not None:
        losses = [math.nan if check.valid_loss is None else check.valid_loss for check in checks]
        axes.plot(minutes, losses, ".-", label="validation")
        axes.plot(minutes[best], kept, "o", fillstyle="none", color="black", ms=10, label="kept")
    axes.set(xlabel="minutes", ylabel="loss (nats per prediction)", xlim=(0, None))
    axes.set_title(f"Learning curve, {checks[-1].epochs:.1f} epochs")
    axes.grid(alpha=0.3)
    axes.legend()
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()
