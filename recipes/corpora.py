"""The shippable English corpora, as plain text."""

import csv
import gzip
import re
from collections.abc import Iterator
from pathlib import Path

from rnn_nlp.runtime.folder import Credit

CREDITS = [
    Credit("Tatoeba sentences", "Tatoeba contributors", "CC BY 2.0 FR"),
    Credit(
        "Common Voice sentences", "Mozilla Common Voice contributors; Ardila et al. 2020", "CC0"
    ),
    Credit("WikiText-2", "Wikipedia contributors; Merity et al. 2016", "CC BY-SA"),
    Credit("UD English EWT", "Silveira et al. 2014", "CC BY-SA 4.0"),
    Credit("DynaSent", "Potts et al. 2020", "CC BY 4.0"),
    Credit("Topical-Chat", "Amazon; Gopalakrishnan et al. 2019", "CDLA-Sharing 1.0"),
    Credit("Self-dialogue Corpus", "Krause, Fainberg et al. 2017", "BSD-3-Clause"),
    Credit("Schema-Guided Dialogue", "Rastogi et al. 2019", "CC BY-SA 4.0"),
]
GOEMOTIONS = Credit("GoEmotions", "Google; Demszky et al. 2020", "CC BY 4.0")
SYMSPELL = Credit(
    "SymSpell's word list", "Wolf Garbe, from Google Books Ngrams and SCOWL", "MIT; CC BY 3.0"
)
SENTIMENT_TEACHER = Credit(
    "Teacher: distilbert-base-uncased-finetuned-sst-2-english", "Hugging Face", "Apache-2.0"
)
NER_TEACHER = Credit("Teacher: bert-base-NER", "David S. Lim", "MIT")

# WikiText spaces out its punctuation; these put it back, in order.
WIKITEXT_REPAIRS = [
    (re.compile(r" @([-.,])@ "), r"\1"),
    (re.compile(r'" ([^"]*?) "'), r'"\1"'),
    (re.compile(r" ([,.;:!?%)\]]|'(?:s|t|re|ve|ll|d|m)\b)"), r"\1"),
    (re.compile(r"([(\[$£€#]) "), r"\1"),
    (re.compile(r"s ' "), "s' "),
    (re.compile(r"(?<=\d) ([–/]) (?=\d)"), r"\1"),
    (re.compile(r"(?<=\d): (?=\d\d\b)"), ":"),
]


def lines(path: Path) -> Iterator[str]:
    """The lines of a gzipped corpus that hold text."""
    with gzip.open(path, "rt", encoding="utf-8", newline="\n") as file:
        yield from filter(None, map(str.strip, file))


def wikitext_paragraphs(data: Path) -> Iterator[str]:
    """WikiText-2's training paragraphs with ordinary spacing. They still hold `<unk>`."""
    for line in lines(data / "wikitext2/train.txt.gz"):
        if not line.startswith("="):
            for pattern, replacement in WIKITEXT_REPAIRS:
                line = pattern.sub(replacement, line)
            yield line


def labelled(path: Path) -> list[tuple[str, str]]:
    """The texts and labels of a gzipped CSV file."""
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        return [(row["text"], row["label"]) for row in csv.DictReader(file)]


def reviews(data: Path) -> list[str]:
    """DynaSent's sentences from reviews."""
    return [text for text, _ in labelled(data / "dynasent/train.csv.gz")]


def web_sentences(data: Path, genre: str = "") -> Iterator[str]:
    """The raw training sentences of the English Web Treebank, or of one genre such as `email`."""
    is_wanted = True
    for line in lines(data / "ewt_pos/train.conllu.gz"):
        if line.startswith("# sent_id = "):
            is_wanted = line.startswith(f"# sent_id = {genre}")
        elif is_wanted and line.startswith("# text = "):
            yield line.removeprefix("# text = ")


def web_words(data: Path, part_of_speech: str) -> list[str]:
    """The words that the treebank's training sentences use as this part of speech."""
    rows = (line.split("\t") for line in lines(data / "ewt_pos/train.conllu.gz"))
    return [row[1] for row in rows if row[3:4] == [part_of_speech]]


def word_counts(data: Path) -> dict[str, int]:
    """SymSpell's words, the most frequent first."""
    rows = (line.removeprefix("\ufeff").split() for line in lines(data / "words/frequency.txt.gz"))
    return {word: int(count) for word, count in rows}
