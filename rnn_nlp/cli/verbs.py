"""The verbs that every task's app has."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from cyclopts import App, Parameter

from rnn_nlp import api
from rnn_nlp.cli.command import Json, show
from rnn_nlp.messages import say
from rnn_nlp.runtime.folder import ModelFolder
from rnn_nlp.runtime.predictor import Predictor

Kind = TypeVar("Kind", bound=Predictor)

Data = Annotated[
    list[str], Parameter(help="Files (.gz too), folders or tfds:NAME[/CONFIG][:SPLIT].")
]
Model = Annotated[str | None, Parameter(help="A model folder, or a ready model's name.")]
Old = Annotated[
    list[str] | None, Parameter(help="Data that the model learned before, and must not forget.")
]
FLAT = Parameter(name="*")


@FLAT
@dataclasses.dataclass(kw_only=True)
class Run:
    """What train and finetune both take.

    Attributes:
        out: A new folder for the model.
        valid: Validation data. Without it, some of DATA is held out.
        config: A TOML file of options. Flags win over it.
        resume: Go on from the checkpoint in --out.
    """

    out: Path
    valid: list[str] = dataclasses.field(default_factory=list)
    config: Path | None = None
    resume: bool = False


def open_model(kind: type[Kind], model: str | None, **options: Any) -> Kind:
    return kind(ModelFolder.open(model or kind.ready_model, kind.task), **options)


def evaluation(
    predictor: Predictor, data: list[str], reading: Any, **settings: Any
) -> dict[str, Any]:
    """What `evaluate` prints. Each app defines that verb, since its flags differ."""
    corpus = api.recipe_for(predictor.task).read(data, reading)
    for note in corpus.notes:
        say(note)
    report = predictor.report(corpus.examples, **settings)
    return {**report, "examples": len(corpus.examples), "skipped": dict(corpus.skipped)}


def add_shared_verbs(
    app: App, kind: type[Predictor], reading: type, options: type, example: str
) -> None:
    """Add train, finetune, check and info. `example` is the DATA in their help."""
    task = kind.task
    Options = Annotated[options | None, FLAT]  # type: ignore[valid-type]
    Reading = Annotated[reading | None, FLAT]  # type: ignore[valid-type]

    def verb(summary: str, arguments: str) -> Callable[[Callable[..., None]], Any]:
        def register(function: Callable[..., None]) -> Any:
            call = f"python -m apps.{task} {function.__name__} {arguments}"
            return app.command(function, help=f"{summary}\n\nExample: `{call.strip()}`")

        return register

    def start(call: Callable[..., Predictor], run: Run, flags: Any, as_json: bool) -> None:
        result = call(**vars(run), **(vars(flags) if flags else {}))
        if as_json and result:
            show(result.info(), as_json)

    @verb("Train a model from nothing, and export it.", f"{example} --out my_model --minutes 5")
    def train(data: Data, /, *, run: Run, flags: Options = None, as_json: Json = False) -> None:
        start(functools.partial(api.train, task, data), run, flags, as_json)

    @verb("Teach a model new data, and keep what it knew.", f"{example} --out my_model")
    def finetune(
        data: Data,
        /,
        *,
        run: Run,
        model: Model = None,
        old: Old = None,
        flags: Options = None,
        as_json: Json = False,
    ) -> None:
        call = functools.partial(api.finetune, task, data, model=model, old=old or ())
        start(call, run, flags, as_json)

    @verb("Show how files are read, and what is skipped.", example)
    def check(data: Data, /, *, flags: Reading = None, as_json: Json = False) -> None:
        recipe = api.recipe_for(task)
        corpus = recipe.read(data, flags or reading())
        counts = {"examples": len(corpus.examples), "skipped": dict(corpus.skipped)}
        notes = {"notes": corpus.notes} if corpus.notes else {}
        show(
            {**counts, **notes, "files": corpus.files, **recipe.overview(corpus.examples)}, as_json
        )

    @verb("Show a model's size, scores, data and licence.", "--model my_model")
    def info(*, model: Model = None, as_json: Json = False) -> None:
        show(open_model(kind, model).info(), as_json)
