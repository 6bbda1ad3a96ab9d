"""The options of training: one definition for flags, keyword arguments and config files."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from rnn_nlp.data.text import read_lines
from rnn_nlp.errors import InputError


@dataclasses.dataclass(kw_only=True)
class Reading:
    """How to read data files.

    Attributes:
        encoding: The files' encoding, if it is not UTF-8.
    """

    encoding: str | None = None


@dataclasses.dataclass(kw_only=True)
class Options(Reading):
    """How to train. What is left out adapts to the data and the budget.

    Attributes:
        minutes: The time that the training loop may take.
        epochs: Passes over the data, in place of a time. Repeatable with --seed.
        seed: Seeds the split, the first weights, the batches and dropout (default 0).
        cell: The recurrent cell: gru, lstm, cifg, elman, mamba or liquid.
        layers: How many recurrent layers are stacked.
        width: The size of each layer.
        vocab: The number of token ids.
        dropout: The share of features dropped in training.
        learning_rate: The highest rate of the schedule.
        weight_decay: The pull of the matrices towards zero.
        batch_tokens: Tokens in a batch.
        clip_norm: The largest gradient norm that is applied (default 1).
        adversary: How far embeddings are moved to hurt the loss before each step. 0 is off.
        rehearsal: In fine-tuning, how much old data to mix in per unit of new.
        precision: The number type to train in. The default is the machine's fastest.
    """

    minutes: Annotated[float, Meta(gt=0, le=1e6)] | None = None
    epochs: Annotated[int, Meta(gt=0)] | None = None
    seed: Annotated[int, Meta(ge=0, lt=2**32)] | None = None
    cell: str | None = None
    layers: Annotated[int, Meta(ge=1, le=16)] | None = None
    width: Annotated[int, Meta(ge=2, le=4096)] | None = None
    vocab: Annotated[int, Meta(ge=1, le=250_000)] | None = None
    dropout: Annotated[float, Meta(ge=0, lt=1)] | None = None
    learning_rate: Annotated[float, Meta(gt=0)] | None = None
    weight_decay: Annotated[float, Meta(ge=0)] | None = None
    batch_tokens: Annotated[int, Meta(ge=1, le=1_000_000)] | None = None
    clip_norm: Annotated[float, Meta(gt=0)] | None = None
    adversary: Annotated[float, Meta(ge=0, le=1)] | None = None
    rehearsal: Annotated[float, Meta(ge=0, le=100)] | None = None
    precision: Literal["float32", "bfloat16"] | None = None


Kind = TypeVar("Kind", bound=Options)
Defaults = TypeVar("Defaults", bound=msgspec.Struct)


def parse_options(kind: type[Kind], config: Path | None, given: dict[str, Any]) -> Kind:
    """Check the config file's keys and the given ones, which win, before any work starts."""
    import tomllib

    try:
        stored = tomllib.loads("\n".join(read_lines(config))) if config else {}
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"this is not valid TOML ({error})", "Correct it", config) from None
    stored = {key.replace("-", "_"): value for key, value in stored.items()}
    given = {key: value for key, value in given.items() if value is not None}
    if "minutes" in given or "epochs" in given:
        stored = {key: value for key, value in stored.items() if key not in ("minutes", "epochs")}
    names = [field.name for field in dataclasses.fields(kind)]
    if unknown := sorted((stored | given).keys() - names):
        raise InputError(f"there is no option {unknown[0]!r}", f"Choose from: {', '.join(names)}")
    try:
        options = msgspec.convert(stored | given, kind)
    except msgspec.ValidationError as error:
        expected, _, name = str(error).partition(" - at `$.")
        raise InputError(
            f"{name.rstrip('`')} has a wrong value", expected.replace("`", "")
        ) from None
    if options.minutes and options.epochs:
        raise InputError("there are two budgets", "Give either --minutes or --epochs")
    return options


def overridden(defaults: Defaults, options: Options) -> Defaults:
    """`defaults`, but with each field of the same name that the user has set."""
    chosen = {name: getattr(options, name, None) for name in defaults.__struct_fields__}
    return msgspec.structs.replace(defaults, **{k: v for k, v in chosen.items() if v is not None})
