"""The form in which a classifier reads text."""

import re
import unicodedata

_APOSTROPHES = str.maketrans("’‘“”`▁", "''\"\"' ")
# So that text which was split into tokens reads the same as text that was not.
_NEEDLESS_SPACE = re.compile(r" (?=[.,;:!?)]|n't\b|'(?:s|re|ve|ll|d|m)\b)|(?<=\() ")
_LINE_BREAK = re.compile(r"<br ?/?>")


def plain(text: str) -> str:
    """Lower case, single spaces, and one before the first word."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_APOSTROPHES)
    words = _LINE_BREAK.sub(" ", text.lower()).split()
    return " " + _NEEDLESS_SPACE.sub("", " ".join(words))
