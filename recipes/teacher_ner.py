"""Label shippable text with a BERT entity tagger, for `ner_en` to learn from."""

import json
import random
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import sentencex
from transformers import AutoModelForTokenClassification, AutoTokenizer

from recipes import corpora
from recipes.teachers import probabilities

TEACHER = "dslim/bert-base-NER"
_INNER_CAPITAL = re.compile(r"[a-z,] [A-Z][A-Za-z]")


class Teacher:
    def __init__(self) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(TEACHER)
        self._model = AutoModelForTokenClassification.from_pretrained(TEACHER)

    def tags(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """A word's tag is that of its first piece, as the teacher was trained."""
        encoded = self._tokenizer(list(sentences), is_split_into_words=True, truncation=True)
        tagged = []
        for row, found in enumerate(probabilities(self._model, encoded["input_ids"])):
            first = {word: at for at, word in reversed(list(enumerate(encoded.word_ids(row))))}
            names = [self._model.config.id2label[best] for best in found.argmax(-1)]
            tagged.append(
                [names[first[at]] if at in first else "O" for at in range(len(sentences[row]))]
            )
        return tagged


def sentences(data: Path) -> list[str]:
    """All of the encyclopedia and the web text, and the chat that is likely to hold names."""
    rng = random.Random(0)

    def split(texts: Iterable[str]) -> list[str]:
        parts = (part.strip() for text in texts for part in sentencex.segment("en", text))
        return list(dict.fromkeys(part for part in parts if 0 < len(part) < 500))

    chosen = [text for text in split(corpora.wikitext_paragraphs(data)) if "<unk>" not in text]
    chosen += corpora.web_sentences(data)
    counts = {"topical": 12_000, "selfdialogue": 14_000, "requests": 4000, "commonvoice": 4000}
    for name, count in {**counts, "tatoeba": 3000}.items():
        texts = split(corpora.lines(data / f"chat/train-{name}.txt.gz"))
        rng.shuffle(texts)
        chosen += [text for text in texts if _INNER_CAPITAL.search(text)][:count]
        chosen += texts[-1500:]
    reddit = [text for text, _ in corpora.labelled(data / "goemotions/train.csv.gz")]
    chosen += [text for text in reddit if "[" not in text][:5000] + corpora.reviews(data)[:2000]
    return list(dict.fromkeys(chosen))


def labelled(texts: Sequence[str]) -> Iterable[dict[str, Any]]:
    """Each text with its spans in characters."""
    pattern = re.compile(r"(?:[A-Za-z]\.){2,}|'s\b|\d+(?:[.,:]\d+)+|\w+|\S")
    words = [list(pattern.finditer(text)) for text in texts]
    tags = Teacher().tags([[word[0] for word in row] for row in words])
    for text, row, found in zip(texts, words, tags, strict=True):
        spans: list[list[Any]] = []
        for word, tag, previous in zip(row, found, ["O", *found], strict=False):
            if tag.startswith("I-") and tag[2:] == previous[2:]:
                spans[-1][1] = word.end()
            elif tag != "O":
                spans.append([word.start(), word.end(), tag[2:]])
        yield {"text": text, "spans": spans}


def teach(data: Path, work: Path) -> None:
    """Write `taught.jsonl`."""
    texts = sentences(data)
    print(f"Labelling {sum(len(text.split()) for text in texts):,} words.", flush=True)
    lines = [json.dumps(record) + "\n" for record in labelled(texts)]
    (work / "taught.jsonl").write_text("".join(lines), encoding="utf-8")
