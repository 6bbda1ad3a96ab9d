"""What a keyboard takes for a word, and how it follows the case and apostrophe that were typed."""

import unicodedata

import regex

from rnn_nlp.data.scripts import UNSPACED

_LETTER = rf"[^\W{UNSPACED}\u200d\ufe0f\u20e3]"
_WORD = rf"{_LETTER}+(?:['’]{_LETTER}+)*"
WORD = regex.compile(_WORD)
UNSPACED_RUN = regex.compile(rf"[{UNSPACED}]+")
# A word, a run of unspaced script, or any other sign, such as a whole emoji.
TOKEN = regex.compile(rf"{_WORD}|[{UNSPACED}]+|(?=\S)\X")
_PARTIAL_WORD = regex.compile(rf"(?r){_WORD}['’]?")
_SENTENCE_START = regex.compile(r"""(?r)(?:\A|\n|[.!?…]["'”’)]*\s|[¿¡])[\s"'“‘(]*""")
_ABBREVIATION = regex.compile(r"(?r)\b(?:\p{L}\.\p{L}|vs|etc|approx)\.\s+")
LONGEST_WORD = 48


def fold(text: str) -> str:
    """The form in which words are compared."""
    return unicodedata.normalize("NFC", text).lower().replace("’", "'")


def partial_word(text: str) -> str:
    """The word of a spaced script that the text ends in, which may be empty."""
    found = _PARTIAL_WORD.match(text[-2 * LONGEST_WORD :])
    return found[0] if found else ""


def starts_sentence(before: str) -> bool:
    tail = before[-20:]
    return bool(_SENTENCE_START.match(tail)) and not _ABBREVIATION.match(tail)


def is_word(token: str) -> bool:
    return bool(WORD.fullmatch(token) or UNSPACED_RUN.fullmatch(token))


def is_shouted(text: str) -> bool:
    """Whether the text is in capitals. One capital alone only starts a word."""
    return text.isupper() and sum(map(str.isupper, text)) > 1


def dressed(form: str, *, upper: bool, capital: bool, apostrophe: str) -> str:
    """A word's usual form, such as `London` or `didn't`, in the style that is being typed."""
    if upper:
        form = form.upper()
    elif capital:
        form = form[:1].title() + form[1:]
    return form.replace("'", apostrophe)
