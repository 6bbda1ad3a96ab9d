"""From a user's text to sentences of ids that the encoder can take."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex
import sentencex

from rnn_nlp.data.tokenizer import Tokenizer
from rnn_nlp.tasks.translation import slots
from rnn_nlp.tasks.translation.glossary import Glossary
from rnn_nlp.tasks.translation.names import KnownWords, foreign_spans
from rnn_nlp.tasks.translation.settings import Settings
from rnn_nlp.tasks.translation.slots import FIRST_SLOT, SLOT_COUNT, Span

# Where to cut a sentence that is too long, the best first.
_BREAKS = [regex.compile(p) for p in (r"[;:]\s+|\s[–—-]\s+|[；：]", r",\s+|[、，]", r"\s+", r"\X")]
_LAYOUT = re.compile(r"([\n\t]\s*)")
_LEAD = regex.compile(r"\s*(?:(?:[-*•>]|#{1,6}|\d{1,3}[.)])\s+)?")
_LETTER = regex.compile(r"\p{L}")


class Sentence(NamedTuple):
    ids: list[int]
    spans: list[Span]
    # It was in capitals throughout, which the network would not know as words.
    upper: bool


class SourceReader:
    """Finds the sentences of a text, and in them what has to travel as slots."""

    def __init__(self, tokenizer: Tokenizer, known: KnownWords, settings: Settings) -> None:
        self._tokenizer = tokenizer
        self._known = known
        self._settings = settings

    def spans(self, text: str, glossary: Glossary | None = None) -> list[Span]:
        literals = list(slots.literal_spans(text))
        # A term may hold a literal ("Windows 11"), but is not looked for inside one (a URL).
        terms = [
            term
            for term in (glossary.spans(text) if glossary else ())
            if not any(_cuts_into(term, literal) for literal in literals)
        ]
        names = () if self._settings.lowercase else self._known.unknown_names(text)
        foreign = foreign_spans(text.lower() if self._settings.lowercase else text, self._tokenizer)
        foreign = (
            span._replace(text=text[span.start : span.end])
            for span in foreign
            if span.text not in self._known
        )
        fixed = slots.without_overlaps([*terms, *literals])
        return slots.without_overlaps([*fixed, *_outside(names, fixed, text), *foreign])

    def read(self, text: str, glossary: Glossary | None) -> Iterator[Sentence | str]:
        """Sentences to translate, and between them what is kept as it is."""
        for part in _LAYOUT.split(text):
            lead = _LEAD.match(part).end()
            yield part[:lead]
            for sentence in sentencex.segment("en", part[lead:]):
                yield from self._fit(sentence, self.spans(sentence, glossary))

    def _fit(self, text: str, spans: list[Span]) -> Iterator[Sentence | str]:
        """Cut `text` until each piece has few enough tokens and slots."""
        start, end = len(text) - len(text.lstrip()), len(text.rstrip())
        if start:
            yield text[:start]
        core, spans = text[start:end], _moved(spans, -start)
        starts = [0, *(span.end for span in spans)]
        gaps = [core[a:b] for a, b in zip(starts, [*(s.start for s in spans), None], strict=True)]
        words = "".join(gaps)
        if not _LETTER.search(words):
            yield (
                "".join(gap + span.text for gap, span in zip(gaps, spans, strict=False)) + gaps[-1]
            )
        elif (sentence := self._encode(core, spans, words)) or not (cut := _cut(core, spans)):
            yield sentence or core
        else:
            yield from self._fit(core[:cut], [span for span in spans if span.start < cut])
            yield from self._fit(core[cut:], _moved([s for s in spans if s.start >= cut], -cut))
        if end > start:
            yield text[end:]

    def _encode(self, text: str, spans: list[Span], words: str) -> Sentence | None:
        longest = self._settings.longest_source
        if len(spans) > SLOT_COUNT or len(words) > 20 * longest:
            return None
        upper = words.isupper() and len(words.strip()) > 3
        if upper and len(text.lower()) == len(text):
            text = regex.sub(r"\bi\b", "I", text.capitalize())
        numbers = range(FIRST_SLOT, FIRST_SLOT + len(spans))
        ids = slots.encode_source(
            self._tokenizer, text, spans, numbers, lower=self._settings.lowercase
        )
        return Sentence(ids, spans, upper) if len(ids) <= longest or len(words) < 8 else None


def _cuts_into(term: Span, literal: Span) -> bool:
    overlaps = term.start < literal.end and literal.start < term.end
    return overlaps and (literal.start < term.start or term.end < literal.end)


def _outside(names: Iterator[Span] | tuple[()], fixed: Sequence[Span], text: str) -> Iterator[Span]:
    """What is left of each run of names beside the spans that are settled."""
    for name in names:
        start = name.start
        inside = [span for span in fixed if span.start < name.end and name.start < span.end]
        for stop, resume in [*((span.start, span.end) for span in inside), (name.end, 0)]:
            if rest := text[start:stop].strip(" -"):
                at = text.index(rest, start)
                yield name._replace(start=at, end=at + len(rest), text=rest)
            start = resume


def _moved(spans: Sequence[Span], by: int) -> list[Span]:
    return [span._replace(start=span.start + by, end=span.end + by) for span in spans]


def _cut(text: str, spans: Sequence[Span]) -> int | None:
    """The best place to cut near the middle, outside every span."""
    inside = {at for span in spans for at in range(span.start + 1, span.end)}
    for pattern in _BREAKS:
        margin = 0 if pattern is _BREAKS[-1] else len(text) // 5
        ends = (match.end() for match in pattern.finditer(text))
        if cuts := [at for at in ends if margin < at < len(text) - margin and at not in inside]:
            return min(cuts, key=lambda at: abs(2 * at - len(text)))
    return None
