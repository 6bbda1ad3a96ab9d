"""Raw text into tokens: by a rule, with corrections that are learned from tagged text."""

import functools
import itertools
import random
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import regex

from rnn_nlp.data.scripts import UNSPACED

_LETTER = rf"[^\W{UNSPACED}\ufe0f\u200d]"
# The rule. It cuts off punctuation and English clitics, and each character of an unspaced script.
_TOKEN = regex.compile(
    rf"""(?ix)
      (?:https?://|www\.) [!-~]{{0,2000}} [a-z0-9/]
    | [a-z0-9][a-z0-9._+-]{{0,63}} @ [a-z0-9-]+ (?:\.[a-z0-9-]+)+
    | (?:[a-z]\.){{2,}} | (?:mrs?|ms|dr|st|prof|inc|vs)\.
    | \d+ (?:[.,:/]\d+)+
    | {_LETTER}{{1,12}} (?=n['’]t\b) | n['’]t\b | ['’](?:s|re|ve|ll|d|m)\b
    | {_LETTER}+ (?:['’](?!(?:s|re|ve|ll|d|m)\b){_LETTER}+)*
    | \.{{2,}} | -{{2,}} | [!?]{{2,}} | \X
    """
)
_CHUNK = re.compile(r"\S+")
_LETTERS = regex.compile(rf"[^\W\d_{UNSPACED}]{{2}}")
_GRAPHEME = regex.compile(r"\X")
_CLOSING = regex.compile(r"(?i)[.,;:!?%)\]}”]+|n['’]t|['’](?:s|re|ve|ll|d|m)")
_NO_SPACE = regex.compile(rf"[{UNSPACED}\u3000-\u303f\u30fb\uff00-\uffef]")
_PASSES = 4
_MOST_USES = 4
_MOST_CHARACTERS = 300_000
_LONGEST_REMEMBERED = 40

Offsets = list[tuple[int, int]]


def guess_spaces(tokens: Sequence[str]) -> list[bool]:
    """Whether a space follows each token, as the text was probably written."""
    spaces, is_quoted = [], False
    for at, (token, following) in enumerate(itertools.pairwise(tokens)):
        is_quoted ^= token == '"'
        around = tokens[max(at - (token == "-"), 0) : at + 2 + (following == "-")]
        is_compound = len(around) == 3 and around[1] == "-" and (around[0] + around[2]).isalpha()
        is_attached = (
            token in ("(", "[", "{", "$", "£", "“", "¿", "¡")
            or _CLOSING.fullmatch(following)
            or (is_quoted and '"' in (token, following))
            or (is_compound and not around[0].isupper())
            or _NO_SPACE.search(token[-1:] + following[:1])
        )
        spaces.append(not is_attached)
    return [*spaces, False]


def joined_tokens(tokens: Sequence[str], spaces: Iterable[bool]) -> tuple[str, Offsets]:
    """The text, and each token's place in it."""
    parts = [token + " " * space for token, space in zip(tokens, spaces, strict=False)]
    starts = itertools.accumulate(map(len, parts), initial=0)
    offsets = [(start, start + len(token)) for start, token in zip(starts, tokens, strict=False)]
    return "".join(parts)[: offsets[-1][1]] if offsets else "", offsets


class Splitter:
    """Decides each place between two characters alone (Neubig et al., 2011), with a perceptron.

    Spaces always split. With no `weights`, this is just the rule.
    """

    def __init__(self, weights: dict[str, float]) -> None:
        self.weights = weights
        self._cut_words = {name.rpartition(" ")[0] for name in weights if name[-1:].isdigit()}
        self._remembered = functools.lru_cache(100_000)(self._ends)

    def split(self, text: str) -> Offsets:
        offsets = []
        for chunk in _CHUNK.finditer(text):
            start = first = chunk.start()
            is_short = chunk.end() - start <= _LONGEST_REMEMBERED
            for end in (self._remembered if is_short else self._ends)(chunk[0]):
                offsets.append((start, first + end))
                start = first + end
        return offsets

    def trained(self, texts: Iterable[tuple[str, Offsets]]) -> "Splitter":
        """A splitter that has also learned from these texts and their tokens' places."""
        cases = [
            (features, 1 if at in ends else -1, lean)
            for chunk, ends in _chunks(texts)
            for at, lean, features in _places(chunk)
        ]
        weights, lag, step = dict(self.weights), Counter[str](), 0
        rng = random.Random(0)
        for _ in range(_PASSES):
            rng.shuffle(cases)
            for features, side, lean in cases:
                step += 1
                if side * (lean + sum(filter(None, map(weights.get, features)))) <= 0:
                    for feature in features:
                        weights[feature] = weights.get(feature, 0) + side
                        lag[feature] += side * step
        # The mean over all steps, which is steadier than the last.
        means = {name: round(last - lag[name] / max(step, 1), 2) for name, last in weights.items()}
        return Splitter({name: mean for name, mean in means.items() if mean})

    def _ends(self, chunk: str) -> list[int]:
        if not self.weights:
            return [token.end() for token in _TOKEN.finditer(chunk)]
        # Most words have no weight for a cut inside them, which spares most of the work.
        has_cuts = _word(chunk) in self._cut_words
        if not has_cuts and chunk.isascii() and chunk.isalpha():
            return [len(chunk)]
        cuts = [
            at
            for at, lean, features in _places(chunk, in_words=has_cuts)
            if lean + sum(filter(None, map(self.weights.get, features))) > 0
        ]
        return [*cuts, len(chunk)]


def _chunks(texts: Iterable[tuple[str, Offsets]]) -> Iterator[tuple[str, set[int]]]:
    """What stands between spaces, with the ends of its tokens. The common ones are thinned."""
    seen: Counter[tuple[str, frozenset[int]]] = Counter()
    budget = _MOST_CHARACTERS
    for text, offsets in texts:
        all_ends = {end for _, end in offsets}
        for chunk in _CHUNK.finditer(text):
            ends = {at for at in range(1, len(chunk[0])) if chunk.start() + at in all_ends}
            key = (chunk[0], frozenset(ends))
            seen[key] += 1
            if seen[key] <= _MOST_USES or seen[key] % 20 == 0:
                # Plain words cost next to nothing.
                budget -= 1 if chunk[0].isascii() and chunk[0].isalpha() else len(chunk[0])
                yield chunk[0], ends
        if budget < 0:
            return


def _word(chunk: str) -> str:
    return "".join(map(_folded, chunk[:_LONGEST_REMEMBERED])).rstrip(".,!?")


def _places(chunk: str, *, in_words: bool = True) -> Iterator[tuple[int, float, list[str]]]:
    """Each place where the chunk could be cut: the rule's leaning, and the place's features."""
    rule = {token.end() for token in _TOKEN.finditer(chunk)}
    text = "".join(map(_folded, f"   {chunk}   "))
    kinds = "".join(map(character_kind, f"   {chunk}   "))
    word, is_ascii = _word(chunk), chunk.isascii()
    starts = range(len(chunk)) if is_ascii else (one.start() for one in _GRAPHEME.finditer(chunk))
    for at in itertools.islice(starts, 1, None):
        if at not in rule and (
            chunk[at - 1 : at + 1].isalpha() if is_ascii else _LETTERS.match(chunk, at - 1)
        ):
            # Inside a word, only that very word can teach a cut, as in `cannot`.
            if in_words:
                yield at, -0.4, [f"{word} {at}"]
            continue
        near, shape, is_cut = text[at : at + 6], kinds[at : at + 6], at in rule
        features = [f"{a}{b}{near[a:b]}" for a, b in _WINDOWS]
        features += [f"{a}{b}{is_cut:d}={shape[a:b]}" for a, b in _WINDOWS[2:]]
        features += [f"l{shape[1:3]}{near[3]}{shape[4]}", f"r{shape[1]}{near[2]}{shape[3:5]}"]
        if at < 12:
            features.append(f"w{text[3 : at + 4]}")
        # What is learned about hyphens must not change what happens at a full stop.
        between = shape[2:4].lower()
        yield at, 1.5 if is_cut else -1.5, [between + feature for feature in features]


# Stretches of the three characters on each side of a place.
_WINDOWS = [
    (1, 2),
    (4, 5),
    (2, 3),
    (3, 4),
    (1, 3),
    (2, 4),
    (3, 5),
    (0, 3),
    (1, 4),
    (2, 5),
    (3, 6),
    (1, 5),
]


@functools.lru_cache(20_000)
def _folded(character: str) -> str:
    return "0" if character.isdigit() else "'" if character == "’" else character.lower()[0]


@functools.lru_cache(20_000)
def character_kind(character: str) -> str:
    """X for a capital, x for a small letter, 0 for a digit, or else a mark of its script."""
    if character.isdigit():
        return "0"
    if not character.isalpha():
        return "'" if character == "’" else character
    if character.isupper() or character.islower():
        return "X" if character.isupper() else "x"
    return chr(0x100 + sum(unicodedata.name(character, "?")[:4].encode()) % 200)
