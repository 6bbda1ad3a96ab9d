"""What users can set for a keyboard, and what a keyboard model stores about itself."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from rnn_nlp.runtime.settings import NetworkSettings
from rnn_nlp.training.options import Options

QWERTY = "qwertyuiop asdfghjkl zxcvbnm"
Layout = Annotated[str, Meta(min_length=1, max_length=200)]


@dataclass(kw_only=True)
class KeyboardOptions(Options):
    """How to train a keyboard.

    Attributes:
        blocklist: A file of words and phrases, one on each line, that are never offered.
        lexicon: A file of correctly spelled words, one on each line, each with a count or without.
        layout: The rows of keys, with a space between rows (default: QWERTY).
    """

    blocklist: str | None = None
    lexicon: str | None = None
    layout: Layout | None = None


class Settings(NetworkSettings, kw_only=True):
    """The `settings` of a keyboard's manifest."""

    # The ids from this one on are the words to offer, in sorted order.
    first_word: Annotated[int, Meta(ge=0)]
    layout: Layout
