"""Learning, forgetting and blocking: the one place that decides what may be stored."""

import itertools
import os
from collections import Counter
from pathlib import Path

import msgspec

from rnn_nlp.errors import InputError
from rnn_nlp.runtime.folder import write_atomically
from rnn_nlp.tasks.keyboard.habits import Habits
from rnn_nlp.tasks.keyboard.lexicon import Lexicon
from rnn_nlp.tasks.keyboard.privacy import learnable_runs
from rnn_nlp.tasks.keyboard.profile import Contents, Profile, profile_path
from rnn_nlp.tasks.keyboard.vocabulary import Vocabulary
from rnn_nlp.tasks.keyboard.words import TOKEN, fold, is_shouted, is_word, starts_sentence


class Personal:
    """Without a named profile, or incognito, changes go to a profile in memory."""

    def __init__(self, profile: str | os.PathLike[str] | None, incognito: bool) -> None:
        self._incognito = incognito
        path = profile_path(profile) if profile else None
        self._stored = Profile(path) if path and (path.exists() or not incognito) else None
        self.profile = self._stored if self._stored and not incognito else Profile(None)
        if self._stored and incognito:
            self.profile.add(self._stored.contents())
        self._reload()

    def refresh(self) -> None:
        """Take in what other processes have changed."""
        if self.profile is self._stored and self.profile.revision() != self._revision:
            self._reload()

    def learn(self, text: str, vocabulary: Vocabulary, lexicon: Lexicon, times: int = 1) -> None:
        if self._incognito:
            return
        words: Counter[str] = Counter()
        pairs: Counter[tuple[str, str]] = Counter()
        for run in (run for line in text.splitlines() for run in learnable_runs(line)):
            forms: list[str] = []
            for found in TOKEN.finditer(run):
                form = found[0].replace("’", "'")
                key = fold(form)
                # These capitals say nothing about how the word itself is written.
                if is_shouted(form) or (
                    form[1:] == key[1:]
                    and starts_sentence(run[max(found.start() - 20, 0) : found.start()])
                ):
                    form = self.habits.forms.get(key) or lexicon.form(key) or form
                forms += vocabulary.pieces(form)
            words.update(filter(is_word, forms))
            pairs.update(
                (fold(a), fold(b))
                for a, b in itertools.pairwise(forms)
                if is_word(a) and is_word(b)
            )
        counts = {form: count * times for form, count in words.items()}
        self.add(Contents(words=counts, pairs=[(*pair, n) for pair, n in pairs.items()]))

    def add(self, contents: Contents) -> None:
        self.profile.add(contents)
        self.habits.add(contents)

    def forget(self, word: str) -> None:
        # Removing stores nothing, so it reaches the disk in incognito too.
        for profile in filter(None, {self.profile, self._stored}):
            profile.forget(word)
        self._reload()

    def unblock(self, word: str) -> None:
        self.profile.unblock(word)
        self._reload()

    def export(self, path: Path) -> None:
        if path.exists() and not _is_export(path):
            raise InputError("this file is not an earlier export", "Choose another name", path)
        text = msgspec.json.format(msgspec.json.encode(self.profile.contents()))
        write_atomically(path, text + b"\n", mode=0o600)

    def import_from(self, path: Path) -> None:
        self.profile.add(_read_export(path), merging=True)
        self._reload()

    def _reload(self) -> None:
        self._revision = self.profile.revision()
        self.habits = Habits(self.profile.contents())


def _read_export(path: Path) -> Contents:
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Contents)
    except (msgspec.DecodeError, UnicodeError, OSError) as error:
        cause = f"this cannot be read as an exported profile ({error})"
        raise InputError(cause, "Give a file that export wrote", path) from None


def _is_export(path: Path) -> bool:
    try:
        _read_export(path)
    except InputError:
        return path.is_file() and not path.stat().st_size
    return True
