"""Which parts of a text a keyboard must not remember."""

from collections.abc import Iterator

import regex

from rnn_nlp.data.scripts import UNSPACED

_LETTER = rf"[^\W\d_{UNSPACED}]"
_PRIVATE = regex.compile(
    # Numbers, and the signs of addresses, paths and handles.
    r"[\d@_\\#$%^=+~|<>]"
    # Signs between letters, as in example.org and pass!word.
    rf"|{_LETTER}[^\w\s'’\-–—,{UNSPACED}]{{1,3}}(?<!\.\.){_LETTER}"
    # Capitals strewn in, or more letters than words have.
    rf"|\p{{Ll}}\p{{Lu}}.*\p{{Ll}}\p{{Lu}}|\p{{Lu}}\p{{Ll}}+\p{{Lu}}{{2}}|{_LETTER}{{32}}"
)
_NAMES_A_SECRET = regex.compile(
    r"(?i)\W*(?:pass(?:word|code|phrase|wort)?|pwd?|pin|contraseña|パスワード|密码)\W*"
)
_PART = regex.compile(rf"[{UNSPACED}]+|[^\s{UNSPACED}]+")
_SECRET_REACH = 4


def is_private(part: str) -> bool:
    """Whether something between spaces looks like a number, an address or a password."""
    return bool(_PRIVATE.search(part))


def learnable_runs(text: str) -> Iterator[str]:
    """The stretches of the text that lie between its private parts."""
    start, hidden_words, follows_number = 0, 0, False
    for part in _PART.finditer(text):
        # The capitalized words after a number may be a street.
        follows_number = part[0][0].isdigit() or (follows_number and part[0][0].isupper())
        if hidden_words or follows_number or is_private(part[0]):
            yield text[start : part.start()]
            start = part.end()
        hidden_words = (
            _SECRET_REACH if _NAMES_A_SECRET.fullmatch(part[0]) else max(hidden_words - 1, 0)
        )
    yield text[start:]
