"""The keyboard engine: suggestions, and what it learns about the person who types."""

import functools
import os
import threading
from collections.abc import Sequence
from pathlib import Path

from rnn_nlp.errors import InputError
from rnn_nlp.runtime.folder import ModelFolder, Scores
from rnn_nlp.runtime.predictor import Predictor, as_texts
from rnn_nlp.tasks.keyboard import metrics
from rnn_nlp.tasks.keyboard.lexicon import Lexicon
from rnn_nlp.tasks.keyboard.personal import Personal
from rnn_nlp.tasks.keyboard.profile import Contents
from rnn_nlp.tasks.keyboard.settings import Settings
from rnn_nlp.tasks.keyboard.suggester import Suggester
from rnn_nlp.tasks.keyboard.suggestion import Suggestion
from rnn_nlp.tasks.keyboard.vocabulary import Vocabulary
from rnn_nlp.tasks.keyboard.words import LONGEST_WORD, fold

_MOST_SUGGESTIONS = 100


class Keyboard(Predictor):
    """Nothing is stored unless `profile` names a place, and `incognito` learns nothing even then.

    With `offensive`, the words of the model's blocklist are offered too.
    """

    task = "keyboard"
    ready_model = "keyboard_en"

    def __init__(
        self,
        folder: ModelFolder,
        *,
        profile: str | os.PathLike[str] | None = None,
        incognito: bool = False,
        offensive: bool = False,
    ) -> None:
        super().__init__(folder)
        self._settings = folder.settings(Settings)
        self.vocabulary = Vocabulary.read(folder)
        self.lexicon = Lexicon(folder, self.vocabulary)
        self._personal = Personal(profile, incognito)
        self._offensive = offensive
        self._kept: set[str] = set()
        self._lock = threading.Lock()

    def suggest(self, text_before_cursor: str, count: int = 3) -> list[Suggestion]:
        """Up to `count` next words, completions, corrections and emoji, best first."""
        if not 1 <= count <= _MOST_SUGGESTIONS:
            raise InputError(f"count is {count}", f"Give a number from 1 to {_MOST_SUGGESTIONS}")
        with self._lock:
            return self._suggester.suggest(_text(text_before_cursor), count)

    def autocorrect(self, text_before_cursor: str) -> Suggestion | None:
        """Call this when a word is ended. Gives the correction to apply unasked, if any."""
        with self._lock:
            found = self._suggester.autocorrect(_text(text_before_cursor))
        is_kept = found and fold(text_before_cursor[found.start :]) in self._kept
        return None if is_kept else found

    def keep(self, word: str) -> None:
        """Call this when a correction is undone. The word is not corrected again."""
        with self._lock:
            self._kept.add(fold(_word(word)))
            self._personal.learn(word, self.vocabulary, self.lexicon, times=2)

    def learn(self, text: str) -> None:
        """Count a sent message's words, but no numbers, addresses or passwords."""
        with self._lock:
            self._personal.learn(as_texts([text])[0], self.vocabulary, self.lexicon)

    def forget(self, word: str) -> None:
        """Remove a word from the profile, and from the disk."""
        with self._lock:
            self._kept.discard(fold(_word(word)))
            self._personal.forget(_word(word))

    def block(self, word: str) -> None:
        """Never offer this word or emoji, in any case. It can still be typed."""
        with self._lock:
            self._personal.add(Contents(blocked=[_word(word)]))

    def unblock(self, word: str) -> None:
        with self._lock:
            self._personal.unblock(_word(word))

    def learned(self) -> dict[str, int]:
        """Each learned word and its count, the commonest first."""
        with self._lock:
            return self._personal.profile.contents().words

    def blocked(self) -> list[str]:
        with self._lock:
            return self._personal.profile.contents().blocked

    def export_profile(self, path: str | os.PathLike[str]) -> None:
        """Write the words, counts and blocks as JSON, readable by their owner only."""
        with self._lock:
            self._personal.export(Path(path))

    def import_profile(self, path: str | os.PathLike[str]) -> None:
        """Merge an export into this profile."""
        with self._lock:
            self._personal.import_from(Path(path))

    def evaluate(self, examples: Sequence[str]) -> Scores:
        """Top-1 and top-3 hits and keystroke savings, with each example typed as a message."""
        return metrics.score(self.suggest, examples, self.vocabulary)

    def token_ids(self, text: str) -> list[int]:
        return self.vocabulary.encode(text)[:-1]

    def exercise(self, examples: Sequence[str]) -> None:
        self.evaluate([*(example[:30] for example in examples), "a"])

    @functools.cached_property
    def _suggester(self) -> Suggester:
        parts = (self.graph, self.vocabulary, self.lexicon, self._settings.layout)
        return Suggester(*parts, self._personal, self._offensive)


def _text(text: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"this is {type(text).__name__}, not text", "Pass the text as a string")
    return text


def _word(word: str) -> str:
    parts = as_texts([word])[0].split()
    if len(parts) != 1 or len(parts[0]) > LONGEST_WORD:
        raise InputError(f"{word[:60]!r} is not one word", "Give the words one at a time")
    return parts[0]


PREDICTOR = Keyboard
