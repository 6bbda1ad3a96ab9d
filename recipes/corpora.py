"""The shippable English corpora, as plain text."""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path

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


def web_sentences(data: Path) -> Iterator[str]:
    """The raw training sentences of the English Web Treebank."""
    for line in lines(data / "ewt_pos/train.conllu.gz"):
        if line.startswith("# text = "):
            yield line.removeprefix("# text = ")
