"""What a tagger sees of a word: itself, its shape, its beginnings and its endings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from rnn_nlp.data.splitting import character_kind
from rnn_nlp.runtime.folder import ModelFolder

FEATURES_FILE = "features.txt"
# A feature is one of these marks and its value. The mark alone stands for any unknown value.
SLOTS = "wsabcvxyz"
_DIGIT = re.compile(r"\d")
_REPEATS = re.compile(r"(.)\1{3,}")
_SIGNS = str.maketrans("’‘“”–—", "''\"\"--")
_LONGEST_WORD = 40
_MOST_REMEMBERED = 200_000


def plain(token: str) -> str:
    if not token.isascii():
        token = unicodedata.normalize("NFKC", token).translate(_SIGNS)
    return "_".join(token[:_LONGEST_WORD].split())


def features(token: str) -> list[str]:
    """One for each slot."""
    token = plain(token)
    shape = _REPEATS.sub(r"\1\1\1", "".join(map(character_kind, token)))
    word = _DIGIT.sub("0", token.lower())
    values = [
        word,
        shape[:8],
        word[:1],
        word[:2],
        word[:3],
        word[-1:],
        word[-2:],
        word[-3:],
        word[-4:],
    ]
    return list(map(str.__add__, SLOTS, values))


class Features(dict[str, bytes]):
    """Maps a token to its features' ids. `names` has words as they are usually written."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.ids = {name.lower() if name[:1] == "w" else name: at for at, name in enumerate(names)}

    @classmethod
    def read(cls, folder: ModelFolder) -> Self:
        names = folder.read(FEATURES_FILE).decode(errors="replace").split("\n")[:-1]
        if len(names) != folder.manifest.settings["vocab"] or len(names) <= len(SLOTS):
            raise folder.damaged(FEATURES_FILE, "it does not fit the settings")
        return cls(names)

    @classmethod
    def counted(cls, tokens: Iterable[str], most: int, base: "Features | None" = None) -> Self:
        """Up to `most` features more. A part of a word must be in two words to count."""
        names = list(base.names) if base else ["<pad>", *SLOTS]
        worth: Counter[str] = Counter()
        written: dict[str, str] = {}
        for token, count in Counter(tokens).most_common():
            word, shape, *parts = features(token)
            is_new_word = word not in written
            written.setdefault(word, "w" + _DIGIT.sub("0", plain(token)))
            worth.update({word: 2 * count, shape: count, **dict.fromkeys(parts, is_new_word)})
        known = cls(names).ids
        new = [name for name, count in worth.most_common() if count > 1 and name not in known]
        return cls(names + [written.get(name, name) for name in new[:most]])

    def to_bytes(self) -> bytes:
        return "".join(f"{name}\n" for name in self.names).encode()

    def of(self, tokens: Iterable[str]) -> np.ndarray:
        """(tokens, slots)."""
        joined = b"".join(map(self.__getitem__, tokens))
        return np.frombuffer(joined, np.int32).reshape(-1, len(SLOTS))

    def __bool__(self) -> bool:
        return True

    def __missing__(self, token: str) -> bytes:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        ids = map(self.ids.get, features(token), range(1, len(SLOTS) + 1))
        self[token] = row = np.fromiter(ids, np.int32, len(SLOTS)).tobytes()
        return row
