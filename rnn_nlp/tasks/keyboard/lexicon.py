"""Every word that a keyboard knows, with what it takes to give each one a probability."""

import bisect
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from rnn_nlp.runtime.folder import ModelFolder
from rnn_nlp.tasks.keyboard.blocklist import Blocklist
from rnn_nlp.tasks.keyboard.vocabulary import Vocabulary
from rnn_nlp.tasks.keyboard.words import fold

LEXICON_FILE = "lexicon.json.gz"
_LAST_CHARACTER = "\U0010ffff"


class Stored(msgspec.Struct):
    """The content of the lexicon file."""

    # As they are usually written, sorted by their folded form.
    words: list[str]
    # Each word's -4 ln frequency.
    rarity: list[int]
    emoji: dict[str, str]
    # Folded words and phrases.
    blocked: list[str]

    def __post_init__(self) -> None:
        if len(self.words) != len(self.rarity) or "\n" in "".join(self.words):
            raise ValueError("words and rarities do not match")

    def frequencies(self) -> np.ndarray:
        return np.exp(np.clip(self.rarity, 0, 200) / -4)


def rarities(frequencies: Iterable[float]) -> list[int]:
    return np.round(-4 * np.log(list(frequencies))).astype(int).tolist()


def starting_with(keys: Sequence[str], prefix: str, first: int = 0) -> tuple[int, int]:
    """The range of the sorted keys that have this prefix."""
    start = bisect.bisect_left(keys, prefix, first)
    return start, bisect.bisect_left(keys, prefix + _LAST_CHARACTER, start)


class Lexicon:
    """A word's probability is that of its `token` times its `share`.

    The words outside the vocabulary share their stand-in's probability by their frequency.
    """

    def __init__(self, folder: ModelFolder, vocabulary: Vocabulary) -> None:
        self.stored = stored = folder.unpack(LEXICON_FILE, Stored)
        self.forms = stored.words
        self.keys = fold("\n".join(self.forms)).split("\n")
        self.places = {key: at for at, key in enumerate(self.keys)}
        self.tokens = np.fromiter(map(vocabulary.id_of, self.keys), np.intp, len(self.keys))
        frequencies = stored.frequencies()
        self.shares = frequencies / np.bincount(self.tokens, frequencies)[self.tokens]
        self.is_name = np.fromiter(map(str.__ne__, self.forms, self.keys), bool, len(self.keys))
        self.blocklist = Blocklist(stored.blocked)

    def form(self, key: str) -> str | None:
        """How the word is usually written, if it is known."""
        return self.forms[self.places[key]] if key in self.places else None
