"""A text field with a keyboard behind it: what each key does to the text."""

import regex

from rnn_nlp.tasks.keyboard.predictor import Keyboard
from rnn_nlp.tasks.keyboard.suggestion import Suggestion

_WORD_ENDS = " ,!?;\n"
_CLOSING = ".,!?;:"
_GRAPHEME = regex.compile(r"\X")


class TextField:
    """`text` is what stands before the cursor. Set it after moving the cursor or pasting."""

    def __init__(self, keyboard: Keyboard, text: str = "") -> None:
        self._keyboard = keyboard
        self.text = text
        # The text after the last correction, the text as it was typed, and the word in it.
        self._undo: tuple[str, str, str] | None = None
        self._accepted: str | None = None

    def suggestions(self, count: int = 3) -> list[Suggestion]:
        return self._keyboard.suggest(self.text, count)

    def type(self, keys: str) -> None:
        """A key that ends a word may correct it."""
        for key in keys:
            if key in _CLOSING and self.text == self._accepted:
                # The space that came with a suggestion belongs after the punctuation.
                self.text = self.text.removesuffix(" ")
            typed, self._accepted = self.text, None
            # A full stop may be inside an address, so the space after it ends the word.
            stop = "." if key.isspace() and typed.endswith(".") else ""
            word_end = typed.removesuffix(stop)
            found = self._keyboard.autocorrect(word_end) if key in _WORD_ENDS else None
            self.text = typed + key
            if found:
                self.text = typed[: found.start] + found.text + stop + key
                self._undo = (self.text, typed, word_end[found.start :])

    def accept(self, suggestion: Suggestion) -> None:
        self.text = self._accepted = suggestion.applied(self.text)

    def backspace(self) -> None:
        """Undo a correction that was just made, or else delete one whole character or emoji."""
        if self._undo and self._undo[0] == self.text:
            _, self.text, word = self._undo
            self._keyboard.keep(word)
        elif self.text:
            self.text = self.text.removesuffix(_GRAPHEME.findall(self.text[-200:])[-1])
        self._undo = None

    def send(self) -> str:
        """Finish the last word, learn the message, and empty the field."""
        self.type("\n")
        message, self.text = self.text.rstrip(), ""
        self._keyboard.learn(message)
        return message
