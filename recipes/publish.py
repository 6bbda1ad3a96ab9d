"""Turning a trained model into a ready one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from rnn_nlp import api, machine
from rnn_nlp.runtime.folder import REHEARSAL_FILE, WEIGHTS_FILE, Credit, ModelFolder
from rnn_nlp.training.finetuning import pack_examples


def as_ready_model(
    trained: Path, *, rehearsal: Sequence[Any], licence: str, credits: list[Credit]
) -> ModelFolder:
    """The model with float16 weights, a TFLite file made from those, a sample and credits."""
    machine.start_keras()
    from rnn_nlp.export.model import with_best_graph

    model = ModelFolder.open(trained)
    files = model.read_all()
    weights = safetensors.numpy.load(files[WEIGHTS_FILE])
    files[WEIGHTS_FILE] = safetensors.numpy.save(
        {k: v.astype(np.float16) for k, v in weights.items()}
    )
    files[REHEARSAL_FILE] = pack_examples(rehearsal)
    model.manifest.licence, model.manifest.credits = licence, credits
    recipe = api.recipe_for(model.manifest.task)
    return with_best_graph(recipe, ModelFolder(model.manifest, files), rehearsal)
