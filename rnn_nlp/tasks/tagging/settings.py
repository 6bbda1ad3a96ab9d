"""What users can set for a tagger, and what one stores about itself."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from rnn_nlp.data.tag_schemes import bioes_tags
from rnn_nlp.runtime.settings import NetworkSettings
from rnn_nlp.training.options import Options, Reading

# Decoding takes time with the square of the number of tags, and a span type has four.
MOST_TAGS = 1000


@dataclass(kw_only=True)
class TagReading(Reading):
    """How to read tagged text.

    Attributes:
        tag_column: The number or name of the column of tags. In CoNLL-U: upos, xpos or ner.
    """

    tag_column: str | None = None


@dataclass(kw_only=True)
class TaggingOptions(Options, TagReading):
    """How to train a tagger."""


class Settings(NetworkSettings, kw_only=True):
    """The `settings` of a tagger's manifest. `vocab` counts the features."""

    # The types of spans if it `marks_spans`, and otherwise the tags.
    labels: Annotated[list[str], Meta(min_length=1, max_length=MOST_TAGS)]
    marks_spans: bool

    def tags(self) -> list[str]:
        """What the network chooses among."""
        return bioes_tags(self.labels) if self.marks_spans else self.labels
