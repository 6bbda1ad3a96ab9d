"""The network's tokens: whole words in lower case, sorted so that a prefix is a range of ids."""

from collections.abc import Iterator, Sequence
from typing import Self

from rnn_nlp.data.tokenizer import END, UNKNOWN
from rnn_nlp.runtime.folder import ModelFolder
from rnn_nlp.tasks.keyboard.settings import Settings
from rnn_nlp.tasks.keyboard.words import TOKEN, UNSPACED_RUN, fold

VOCABULARY_FILE = "vocabulary.txt"
SPECIAL = ["<pad>", "<unk>", "<s>", "</s>"]
LONGEST_PIECE = 8


def stand_in(key: str) -> str:
    """The token for any word outside the vocabulary that ends as this one does."""
    return "<0>" if key[:1].isdigit() else f"<-{key[-2:]}>"


class Vocabulary:
    """`forms` are the tokens as they are usually written. Those from `first_word` on are offered.

    The ones before are special tokens, stand-ins, punctuation and blocked words.
    """

    def __init__(self, forms: Sequence[str], first_word: int) -> None:
        self.forms = forms
        self.first_word = first_word
        self.keys = fold("\n".join(forms)).split("\n")
        self.ids = {key: at for at, key in enumerate(self.keys)}

    @classmethod
    def read(cls, folder: ModelFolder) -> Self:
        settings = folder.settings(Settings)
        forms = folder.read(VOCABULARY_FILE).decode(errors="replace").split("\n")[:-1]
        if not len(SPECIAL) <= settings.first_word < len(forms) == settings.vocab:
            raise folder.damaged(VOCABULARY_FILE, "it does not fit the settings")
        return cls(forms, settings.first_word)

    def to_bytes(self) -> bytes:
        return "".join(f"{form}\n" for form in self.forms).encode()

    def __len__(self) -> int:
        return len(self.forms)

    def id_of(self, key: str) -> int:
        return self.ids.get(key) or self.ids.get(stand_in(key), UNKNOWN)

    def tokens(self, text: str) -> list[str]:
        """The text's folded words and signs."""
        tokens: list[str] = TOKEN.findall(fold(text))
        if text.isascii():
            return tokens
        return [piece for token in tokens for piece in self.pieces(token)]

    def pieces(self, token: str) -> Iterator[str]:
        """A run of unspaced script, cut by longest match. Any other token stays whole."""
        if not UNSPACED_RUN.match(token):
            yield token
            return
        start = 0
        while start < len(token):
            ends = range(min(start + LONGEST_PIECE, len(token)), start + 1, -1)
            end = next((end for end in ends if token[start:end] in self.ids), start + 1)
            yield token[start:end]
            start = end

    def encode(self, message: str) -> list[int]:
        return [*map(self.id_of, self.tokens(message)), END]
