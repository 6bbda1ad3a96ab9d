"""Terms that must be translated in a given way."""

import os
from collections.abc import Iterator, Mapping

import regex

from rnn_nlp.errors import InputError
from rnn_nlp.tasks.translation.slots import TERM, WORD, Span, plain

_UNIT = regex.compile(rf"{WORD}+|\S")


def _units(text: str) -> tuple[str, ...]:
    return tuple(plain(unit).casefold() for unit in _UNIT.findall(text))


class Glossary:
    """Matches whole words in any letter case, the longest term first.

    Of entries that differ in case alone, the one written as in the text wins.
    """

    def __init__(self, terms: Mapping[str, str]) -> None:
        self._terms: dict[tuple[str, ...], dict[str, str]] = {}
        for term, translation in terms.items():
            if not term.strip() or not translation.strip():
                raise InputError("a glossary entry has a blank side", "Fill it in or remove it")
            self._terms.setdefault(_units(term), {})[plain(term).strip()] = translation.strip()
        self._lengths = sorted({len(units) for units in self._terms}, reverse=True)

    @classmethod
    def read(cls, path: str | os.PathLike[str], encoding: str | None = None) -> "Glossary":
        """From a table with the terms in one column and their translations in the next."""
        from rnn_nlp.data.pairs import read_pair_tables

        terms: dict[str, str] = {}
        for term, translation in read_pair_tables([os.fspath(path)], encoding).examples:
            if terms.setdefault(term, translation) != translation:
                cause = f"{term!r} has two translations, {terms[term]!r} and {translation!r}"
                raise InputError(cause, "Keep one of them", os.fspath(path))
        return cls(terms)

    def spans(self, text: str) -> Iterator[Span]:
        matches, units = list(_UNIT.finditer(text)), _units(text)
        for length in self._lengths:
            for at in range(len(units) - length + 1):
                if spellings := self._terms.get(units[at : at + length]):
                    start, end = matches[at].start(), matches[at + length - 1].end()
                    written = plain(text[start:end])
                    term = written if written in spellings else next(iter(spellings))
                    translation = spellings[term]
                    if (
                        at == 0
                        and written[0].isupper()
                        and term.islower()
                        and translation.islower()
                    ):
                        translation = translation[0].upper() + translation[1:]
                    yield Span(start, end, TERM, translation)
