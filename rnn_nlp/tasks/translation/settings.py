"""What users can set for translation, and what a translation model stores about itself."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from rnn_nlp.runtime.settings import Count, NetworkSettings, Size
from rnn_nlp.training.options import Options, Reading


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


class Settings(NetworkSettings, kw_only=True):
    """The `settings` of a translation model's manifest. `layers` is the decoder's depth."""

    encoder_layers: Count
    heads: Count
    # Training had no capitals in its sources, so input is lower-cased.
    lowercase: bool
    # Longer sentences, in tokens, are translated in pieces.
    longest_source: Size
    # Target tokens per source token in training; it scales the limit on output length.
    length_ratio: Annotated[float, Meta(gt=0, le=100)]
