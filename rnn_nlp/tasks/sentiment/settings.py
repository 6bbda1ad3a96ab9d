"""What users can set for a classifier, and what one stores about itself."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from rnn_nlp.data.labels import MOST_LABELS
from rnn_nlp.runtime.settings import NetworkSettings
from rnn_nlp.training.options import Options, Reading

# The encoder reads a long text in segments of this many tokens, side by side.
SEGMENT = 64


@dataclass(kw_only=True)
class LabelReading(Reading):
    """How to read texts with their labels.

    Attributes:
        text_column: The name or number of the column of texts.
        label_column: The name or number of the column of labels.
    """

    text_column: str | None = None
    label_column: str | None = None


@dataclass(kw_only=True)
class SentimentOptions(Options, LabelReading):
    """How to train a classifier."""


class Settings(NetworkSettings, kw_only=True):
    """The `settings` of a classifier's manifest."""

    labels: Annotated[list[str], Meta(min_length=2, max_length=MOST_LABELS)]
    # What the network's logits are multiplied by, before the n-grams' evidence is added.
    scale: Annotated[float, Meta(ge=0, le=100)] = 1.0
