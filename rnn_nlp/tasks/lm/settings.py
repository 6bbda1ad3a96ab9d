"""What users can set for a language model, and what one stores about itself."""

from dataclasses import dataclass
from typing import Literal

from rnn_nlp.errors import InputError
from rnn_nlp.runtime.settings import NetworkSettings, Size
from rnn_nlp.training.options import Options

Unit = Literal["subword", "character", "word"]


@dataclass(kw_only=True)
class LanguageOptions(Options):
    """How to train a language model.

    Attributes:
        window: How many tokens back the gradient goes. The state carries on past that.
        characters: Predict characters in place of subwords.
        pretokenized: Predict the words between the spaces, as papers do.
    """

    window: Size | None = None
    characters: bool | None = None
    pretokenized: bool | None = None

    @property
    def unit(self) -> Unit | None:
        if self.characters and self.pretokenized:
            raise InputError("there are two units", "Give either --characters or --pretokenized")
        return "character" if self.characters else "word" if self.pretokenized else None


class Settings(NetworkSettings, kw_only=True):
    """The `settings` of a language model's manifest."""

    unit: Unit
    window: Size
