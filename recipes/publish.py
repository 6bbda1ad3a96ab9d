"""Turning a trained model into a ready one."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from rnn_nlp import api, machine
from rnn_nlp.runtime.folder import REHEARSAL_FILE, WEIGHTS_FILE, Credit, ModelFolder, pack

# The strictest terms among the sources ask that adaptations be shared alike.
LICENCE = "CC BY-SA 4.0"


def parse_arguments(description: str | None, minutes: float) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--work", type=Path, required=True, help="a folder for files in between")
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the model")
    parser.add_argument("--minutes", type=float, default=minutes, help="the training time")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    return arguments


def write_with_card(
    model: ModelFolder, template: Path, outputs: Iterable[tuple[str, str]], out: Path
) -> None:
    """Write the model, with a card that shows its own figures and outputs."""
    manifest = model.manifest
    card = template.read_text(encoding="utf-8").format(
        outputs="\n".join(f"| {given} | {made} |" for given, made in outputs),
        credits="\n".join(f"| {c.name} | {c.source} | {c.licence} |" for c in manifest.credits),
        **manifest.scores,
        **manifest.training,
    )
    ModelFolder(manifest, {**model.read_all(), "README.md": card.encode()}).write(out)


def as_ready_model(
    trained: Path, *, rehearsal: Sequence[Any], credits: list[Credit]
) -> ModelFolder:
    """The model with float16 weights, a TFLite file made from those, a sample and credits."""
    machine.start_keras()
    from rnn_nlp.export.model import with_best_graph

    model = ModelFolder.open(trained)
    files = model.read_all()
    weights = model.weights()
    files[WEIGHTS_FILE] = safetensors.numpy.save(
        {k: v.astype(np.float16) for k, v in weights.items()}
    )
    files[REHEARSAL_FILE] = pack(list(rehearsal))
    model.manifest.licence, model.manifest.credits = LICENCE, credits
    recipe = api.recipe_for(model.manifest.task)
    return with_best_graph(recipe, ModelFolder(model.manifest, files), rehearsal)
