"""The Python calls. Each imports only what it needs, so that prediction starts quickly."""

import os
import pkgutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from rnn_nlp.errors import InputError

if TYPE_CHECKING:
    from rnn_nlp.runtime.folder import ModelFolder, Quantization
    from rnn_nlp.training.recipe import Recipe

PathLike: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = PathLike | Sequence[PathLike]

# Each task's name, which is also its app's, and its folder under `tasks`.
TASKS = {
    "translate": "translation",
    "lm": "lm",
    "keyboard": "keyboard",
    "sentiment": "sentiment",
    "tag": "tagging",
}


def load(model: PathLike, **options: Any) -> Any:
    """The predictor for a ready model's name or a model folder.

    A keyboard takes the options `profile`, `incognito` and `offensive`.
    """
    from rnn_nlp.runtime.folder import ModelFolder

    folder = ModelFolder.open(model)
    return _task_part(folder.manifest.task, "predictor:PREDICTOR")(folder, **options)


def train(
    task: str,
    data: Data,
    *,
    out: PathLike,
    valid: Data = (),
    config: PathLike | None = None,
    resume: bool = False,
    **options: Any,
) -> Any:
    """Train a model on `data`, write it to `out`, and load it.

    The options are those of the command line: `minutes=2`, `cell="gru"` and so on.
    """
    return _run(recipe_for(task), data, out, valid, (), None, config, resume, options)


def finetune(
    task: str,
    data: Data,
    *,
    out: PathLike,
    model: PathLike | None = None,
    valid: Data = (),
    old: Data = (),
    config: PathLike | None = None,
    resume: bool = False,
    **options: Any,
) -> Any:
    """Like `train`, but starting from `model`, by default the task's ready model.

    `old` is data that the model learned before, and should not forget.
    """
    from rnn_nlp.runtime.folder import ModelFolder

    recipe = recipe_for(task)
    base = ModelFolder.open(model or recipe.predictor.ready_model, recipe.predictor.task)
    return _run(recipe, data, out, valid, old, base, config, resume, options)


def export_model(
    model: PathLike, out: PathLike, *, quantize: "Quantization" = "int8", data: Data = ()
) -> dict[str, Any]:
    """Write a folder for a mobile developer, and report its size, latency and agreement.

    With `data`, the report compares scores on it before and after quantization.
    """
    from rnn_nlp import machine
    from rnn_nlp.runtime.folder import ModelFolder
    from rnn_nlp.training.run_folder import claimed

    if quantize not in ("int8", "float16", "none"):
        raise InputError(f"there is no quantization {quantize!r}", "Choose int8, float16 or none")
    folder = ModelFolder.open(model)
    recipe = recipe_for(folder.manifest.task)
    examples = recipe.read(_paths(data), recipe.options()).examples if data else []
    with claimed(Path(out)):
        machine.start_keras()
        from rnn_nlp.training import backend

        if not backend.is_tensorflow():
            raise InputError("only TensorFlow converts to TFLite", "Set KERAS_BACKEND=tensorflow")
        from rnn_nlp.export.bundle import write_bundle

        return write_bundle(recipe, folder, Path(out), quantize, examples)


def recipe_for(task: str) -> "Recipe[Any]":
    recipe: Recipe[Any] = _task_part(task, "recipe:RECIPE")
    return recipe


def _task_part(task: str, part: str) -> Any:
    if task not in (*TASKS, *TASKS.values()):
        raise InputError(f"there is no task {task!r}", f"Choose from: {', '.join(TASKS)}")
    return pkgutil.resolve_name(f"rnn_nlp.tasks.{TASKS.get(task, task)}.{part}")


def _paths(data: Data) -> list[str]:
    paths = [data] if isinstance(data, str | os.PathLike) else data
    return [os.fspath(path) for path in paths]


def _run(
    recipe: "Recipe[Any]",
    data: Data,
    out: PathLike,
    valid: Data,
    old: Data,
    base: "ModelFolder | None",
    config: PathLike | None,
    resume: bool,
    options: dict[str, Any],
) -> Any:
    from rnn_nlp.training import workflow
    from rnn_nlp.training.options import parse_options
    from rnn_nlp.training.preparation import Job

    if not data:
        raise InputError("there is no data", "Name a file or a folder")
    # Options such as `target` name files, and may do so in any way that `data` may.
    options = {k: _paths(v) if v and k.endswith("target") else v for k, v in options.items()}
    options = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in options.items()}
    job = Job(
        recipe=recipe,
        options=parse_options(recipe.options, Path(config) if config else None, options),
        data=_paths(data),
        valid=_paths(valid),
        old=_paths(old),
        base=base,
        out=Path(out),
        resume=resume,
    )
    workflow.run(job)
    return load(out)
