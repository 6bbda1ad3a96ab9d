"""Unlabelled text that is rich in opinions, for a teacher to label.

The shippable corpora hold few reviews. So sentences are picked for their loaded words, and the
reviews that there are get other loaded words, negations and neighbours.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import sentencex

from recipes import corpora

_WORD = re.compile(r"[A-Za-z]+")
_ADJECTIVE = re.compile(r".{3,}(ous|ful|less|ive|[ai]ble|ish|ical|some|[^l]y|ing|ic|ant|ent)")
_MOST_USES_OF_A_WORD = 60
_NEGATIONS = ["not", "not", "not very", "not at all", "never", "hardly", "far from", "not that"]
_DEGREES = ["", "", "", "very ", "so ", "too ", "a bit ", "really ", "pretty ", "surprisingly "]
_SUBJECTS = [
    *("It", "This", "The food", "The service", "The staff", "The room", "The film", "The story"),
    *("The battery", "The screen", "The sound", "The quality", "The delivery", "The app"),
    *("The price", "The book", "The acting", "The product", "This place", "The design"),
]
_FRAMES = [
    "{subject} is {a}.",
    "{subject} was {a}.",
    "{a}",
    "{a} and {b}.",
    "{subject} is {a}, but {b}.",
    "{subject} wasn't {b}.",
    "{subject} isn't {b} at all.",
    "{subject} could have been {b}.",
    "{subject} should be more {b}.",
    "{subject} used to be {b}.",
    "I expected something {b}, but it was {a}.",
    "I don't think it's {b}.",
    "I wouldn't call it {b}.",
    "I wish it were {b}.",
    "Nothing {b} about it.",
    "Although {b}, it is {a}.",
    "Neither {b} nor {c}.",
    "A {b}, {c} piece of work.",
]


def common_words(data: Path) -> list[str]:
    return list(corpora.word_counts(data))[100:36_000]


def texts(data: Path, loaded: Sequence[str]) -> list[str]:
    """`loaded` are words that the teacher takes for praise or blame, the strongest first."""
    rng = random.Random(0)
    known = {word.lower() for word in corpora.web_words(data, "ADJ")}
    common = sorted(known.intersection(loaded))
    adjectives = 3 * common + [word for word in loaded if _ADJECTIVE.fullmatch(word)]
    reviews = corpora.reviews(data) + list(corpora.web_sentences(data, genre="reviews"))
    picked, others = _picked(data, set(loaded), rng)
    by_ending: dict[str, list[str]] = {}
    for word in loaded:
        by_ending.setdefault(word[-2:], []).append(word)
    swappable = known.union(loaded)

    def described() -> str:
        before = f"{rng.choice(_NEGATIONS)} " if rng.random() < 0.2 else rng.choice(_DEGREES)
        return before + rng.choice(adjectives if rng.random() < 0.7 else common)

    def swapped(text: str) -> str:
        words = [word for word in _WORD.finditer(text) if word[0].lower() in swappable]
        for word in sorted(rng.sample(words, min(len(words), 2)), key=lambda w: -w.start()):
            like = by_ending.get(word[0][-2:], adjectives)
            other = described() if word[0].lower() in known else rng.choice(like)
            text = text[: word.start()] + other + text[word.end() :]
        return text

    def framed() -> str:
        b, c = (rng.choice(rng.choice([common, adjectives])) for _ in range(2))
        return rng.choice(_FRAMES).format(subject=rng.choice(_SUBJECTS), a=described(), b=b, c=c)

    def contrasted() -> str:
        first, second = rng.sample(reviews, 2)
        return f"{first.rstrip('.!')}, but {second[0].lower()}{second[1:]}"

    def fragment(text: str) -> str:
        words = text.split()
        start = rng.randrange(len(words))
        return " ".join(words[start : start + rng.randint(2, 7)])

    made = [
        *loaded,
        *reviews,
        *picked,
        *others[:15_000],
        *(swapped(rng.choice(reviews)) for _ in range(55_000)),
        *(swapped(rng.choice(picked)) for _ in range(20_000)),
        *(framed() for _ in range(40_000)),
        *(fragment(rng.choice(reviews)) for _ in range(20_000)),
        *(contrasted() for _ in range(5000)),
        *(" ".join(rng.sample(reviews, rng.randint(2, 5))) for _ in range(6000)),
    ]
    rng.shuffle(made)
    return list(dict.fromkeys(made))


def _picked(data: Path, loaded: set[str], rng: random.Random) -> tuple[list[str], list[str]]:
    """Sentences with a loaded word that is still short of examples, and all the others."""
    sentences = list(dict.fromkeys(_sentences(data)))
    rng.shuffle(sentences)
    uses: Counter[str] = Counter()
    picked, others = [], []
    for text in sentences:
        words = loaded.intersection(_WORD.findall(text.lower()))
        if any(uses[word] < _MOST_USES_OF_A_WORD for word in words):
            picked.append(text)
            uses.update(words)
        else:
            others.append(text)
    return picked, others


def _sentences(data: Path) -> Iterator[str]:
    paths = sorted(data.glob("chat/train-*"))
    sources = [*map(corpora.lines, paths), corpora.wikitext_paragraphs(data)]
    for source in (*sources, corpora.web_sentences(data)):
        for text in source:
            for sentence in sentencex.segment("en", text):
                if len(sentence) < 200 and "<unk>" not in sentence and sentence.strip():
                    yield sentence.strip()
