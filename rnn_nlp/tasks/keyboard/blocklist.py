"""The words that a keyboard model does not offer."""

from collections.abc import Iterable, Sequence

from rnn_nlp.tasks.keyboard.words import UNSPACED_RUN

_LONGEST_PHRASE = 6


class Blocklist:
    """Entries are folded words, or phrases with a space between their tokens."""

    def __init__(self, entries: Iterable[str]) -> None:
        # For each word, what must stand before it to make it offensive; "" is anything.
        self._starts: dict[str, list[str]] = {}
        self._unspaced: list[str] = []
        for entry in entries:
            before, _, last = entry.rpartition(" ")
            self._starts.setdefault(last, []).append(f" {before}".rstrip())
            if UNSPACED_RUN.fullmatch(entry):
                self._unspaced.append(entry)

    def forbids(self, key: str, before: Sequence[str] = ()) -> bool:
        """Whether the word is listed, or would end a listed phrase after the tokens `before`."""
        if starts := self._starts.get(key.removesuffix("'s")):
            phrase = " ".join(["", *before[-_LONGEST_PHRASE:]])
            if any(map(phrase.endswith, starts)):
                return True
        if not self._unspaced or key.isascii():
            return False
        # Pieces do not end where words do, so an entry may lie inside one, or across two.
        run = "".join([*before[-_LONGEST_PHRASE:], key])
        return any(entry in run[1 - len(key) - len(entry) :] for entry in self._unspaced)
