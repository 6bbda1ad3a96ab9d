"""What users can set for translation, and what a translation model stores about itself."""

from dataclasses import dataclass
from typing import Annotated

import msgspec
from msgspec import Meta

from rnn_nlp.training.options import Options, Reading

_Size = Annotated[int, Meta(ge=1, le=4096)]
_Count = Annotated[int, Meta(ge=1, le=16)]


@dataclass(kw_only=True)
class PairReading(Reading):
    """How to read texts with their translations.

    Attributes:
        target: The translations of DATA, line by line, if they are in a file of their own.
        source_column: The name or number of the column to translate from.
        target_column: The name or number of the column to translate into.
    """

    target: list[str] | None = None
    source_column: str | None = None
    target_column: str | None = None


@dataclass(kw_only=True)
class TranslationOptions(Options, PairReading):
    """How to train a translator.

    Attributes:
        valid_target: Like --target, for --valid.
        old_target: Like --target, for --old.
    """

    valid_target: list[str] | None = None
    old_target: list[str] | None = None


class Settings(msgspec.Struct, kw_only=True):
    """The `settings` of a translation model's manifest."""

    vocab: Annotated[int, Meta(ge=1, le=500_000)]
    cell: str
    width: _Size
    # The decoder's depth.
    layers: _Count
    encoder_layers: _Count
    heads: _Count
    # Training had no capitals in its sources, so input is lower-cased.
    lowercase: bool
    # Longer sentences, in tokens, are translated in pieces.
    longest_source: _Size
    # Target tokens per source token in training; it scales the limit on output length.
    length_ratio: Annotated[float, Meta(gt=0, le=100)]
