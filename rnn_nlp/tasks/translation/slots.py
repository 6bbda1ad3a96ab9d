"""Text that must come through exactly travels as a slot: a token that the network only places.

In the source a slot follows a marker that says what it stands for. Its text comes back after
decoding. This carries numbers, URLs, placeholders, unknown names and glossary terms.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from rnn_nlp.data.scripts import UNSPACED
from rnn_nlp.data.tokenizer import END, FIRST_SYMBOL, Tokenizer

SLOT_COUNT = 8
SYMBOLS = ["<number>", "<name>", "<term>", *(f"<slot{n}>" for n in range(SLOT_COUNT))]
NUMBER, NAME, TERM, FIRST_SLOT = range(FIRST_SYMBOL, FIRST_SYMBOL + 4)

# A character that continues a word, in the scripts that put spaces between words.
WORD = rf"[^\W{UNSPACED}]"

_LITERAL = regex.compile(
    r"""(?ax)
      (?:\b[a-z][a-z0-9+]{1,15}://|\bwww\.) [^\s<>"\u3000-\u30ff\uff00-\uffef]*
          (?:[\w/=\#&%+~*@$-]|[\u00c0-\u1fff]|(?<=\([^\s()]{0,80})\))   # URL
    | (?<![\w.+-]) [\w.+-]{1,64} @ [\w-]+ (?:\.[\w-]+)+                 # mail address
    | \{\{[^{}]{1,80}\}\} | [$%]?\{[^{}\s]{0,80}\} | `[^`]{1,200}`      # {{a}} {a} ${a} `code`
    | (?<!\d) % (?:\(\w+\)|\d+\$)? [-+0\#]? \d* (?:\.\d+)? l{0,2} [sdifuxX@] (?![a-z])
    | </?[A-Za-z][^<>]{0,200}> | &\#?\w{1,10};                          # markup
    | (?<!\w) [@\#$] [A-Za-z_]\w*                                       # @user, #tag, $NAME
    | (?<![\w.]) (?:~|\.{1,2})? (?:/[\w.-]*\w){2,} /?                   # /a/path
    | (?<![\w.-]) [\w-]{2,} (?:\.[\w-]+)* \.[a-z][a-z0-9]{1,3} \b       # file.txt, example.org
    | \b (?:[A-Za-z][A-Za-z0-9]*_\w+ | [A-Za-z]+\d\w*(?:\.\d+)*) \b     # snake_case, B12, v1.2
    | (?P<number> \d+ (?:[.,:/-]\d+)* )
    """
)
# Most sentences have none of these, and are spared the slow search.
_SIGN_OF_LITERAL = re.compile(r"[0-9@{%`<&#$/_]|\.\S")
# These characters look like plainer ones, which the training text is likelier to hold.
_PLAIN = str.maketrans("’‘“”\xa0\u202f\t\r", "''\"\"    ", "\u200b\xad\ufeff")
_TOUCHING = regex.compile(rf"{WORD}{{2}}")


class Span(NamedTuple):
    """A part of the source, and what the translation must hold in its place."""

    start: int
    end: int
    marker: int
    text: str


def plain(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    return unicodedata.normalize("NFC", text).translate(_PLAIN)


def literal_spans(text: str) -> Iterator[Span]:
    """Numbers, addresses, placeholders and the like."""
    for match in _LITERAL.finditer(text) if _SIGN_OF_LITERAL.search(text) else ():
        yield Span(match.start(), match.end(), NUMBER if match["number"] else NAME, match[0])


def without_overlaps(spans: Iterable[Span]) -> list[Span]:
    """In the text's order. Of two that overlap, the one given first stays."""
    taken: set[int] = set()
    kept = []
    for span in spans:
        if taken.isdisjoint(covered := range(span.start, span.end)):
            taken.update(covered)
            kept.append(span)
    return sorted(kept)


def encode_source(
    tokenizer: Tokenizer, text: str, spans: Sequence[Span], slots: Sequence[int], *, lower: bool
) -> list[int]:
    """Ids for the encoder, with `slots[n]` in place of `spans[n]`."""

    def between(start: int, end: int | None) -> list[int]:
        part = plain(text[start:end]) if start else " " + plain(text[:end])
        return tokenizer.encode(re.sub("  +", " ", part.lower() if lower else part))

    ids, at = [], 0
    for span, slot in zip(spans, slots, strict=True):
        # The network sees a forced term, so that articles and endings can agree with it.
        hint = tokenizer.encode(" " + span.text) if span.marker == TERM else []
        ids += [*between(at, span.start), span.marker, *hint, slot]
        at = span.end
    return [*ids, *between(at, None), END]


def decode_target(
    tokenizer: Tokenizer, ids: Sequence[int], spans: Sequence[Span], *, upper: bool = False
) -> str:
    """The text of `ids`, with the text of `spans[n]` in place of the n-th slot."""
    slots = [at for at, token in enumerate(ids) if FIRST_SLOT <= token < FIRST_SLOT + len(spans)]
    words = [
        re.sub(
            r"[^\S\xa0\u202f]+", " ", tokenizer.decode(ids[start + 1 : end]).replace("\ufffd", "")
        )
        for start, end in zip([-1, *slots], [*slots, len(ids)], strict=True)
    ]
    if upper:
        words = [part.upper() for part in words]
    # A slot that the length limit cut off still belongs in the translation.
    order = [ids[at] - FIRST_SLOT for at in slots]
    order += [number for number in range(len(spans)) if number not in order]
    words += [""] * (len(order) - len(slots))
    text = words[0]
    for place, (number, after) in enumerate(zip(order, words[1:], strict=True)):
        span = spans[number]
        is_late = place >= len(slots) or (not after and text.endswith((".", "!", "?")))
        if is_late or _TOUCHING.match(text[-1:] + span.text[:1]):
            text = text.rstrip() + " "
        text += span.text + after
    return text.strip()
