"""Turning a trained model into a ready one."""

import argparse
import copy
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from rnn_nlp import api, machine
from rnn_nlp.data.corpus import Corpus
from rnn_nlp.runtime.folder import (
    MANIFEST_FILE,
    REHEARSAL_FILE,
    WEIGHTS_FILE,
    Credit,
    ModelFolder,
    pack,
)
from rnn_nlp.training import workflow
from rnn_nlp.training.options import Options
from rnn_nlp.training.preparation import Job
from rnn_nlp.training.recipe import Recipe
from rnn_nlp.training.run_folder import CHECKPOINT_FILE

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


def is_trained(work: Path) -> bool:
    """A run that was stopped leaves a model too, but beside its checkpoint."""
    names = {path.name for path in work.glob("trained/*")}
    return MANIFEST_FILE in names and CHECKPOINT_FILE not in names


def train_on(
    recipe: Recipe[Any],
    train: Sequence[Any],
    valid: Sequence[Any],
    options: Options,
    work: Path,
    base: ModelFolder | None = None,
) -> None:
    """Train, unless that is done, on examples that may hold more than a file's format could.

    With a `base`, its training goes on: its vocabulary and its other files stay as they are.
    """
    if is_trained(work):
        return
    given: Any = copy.copy(recipe)
    given.read = lambda names, *_: Corpus(train if names == ["train"] else valid, {names[0]: ""})
    if base:
        given.adapt = lambda *_: ({}, base.read_all())
    out = work / "trained"
    workflow.run(
        Job(
            recipe=given,
            options=options,
            data=["train"],
            valid=["valid"],
            old=(),
            base=base,
            out=out,
            resume=True,
        )
    )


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
