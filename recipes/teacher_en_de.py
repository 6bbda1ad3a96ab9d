"""Have t5-small translate varied English sentences, to widen `translate_en_de`."""

import itertools
import random
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import ctranslate2
import sentencex
from transformers import AutoTokenizer

from recipes.corpora import lines, reviews, web_sentences, wikitext_paragraphs

TEACHER = "google-t5/t5-small"


def letters(text: str) -> str:
    return re.sub(r"\W", "", text.lower())


def sentences(paragraphs: Iterable[str]) -> Iterator[str]:
    for paragraph in paragraphs:
        for sentence in map(str.strip, sentencex.segment("en", paragraph)):
            if 2 <= len(sentence.split()) <= 36 and "<unk>" not in sentence:
                yield sentence


def choose_sentences(data: Path) -> list[str]:
    """A seeded mix of sources, without any sentence of Tatoeba's English-German splits."""
    quotas = [
        (lines(data / "chat/train-commonvoice.txt.gz"), 50_000),
        (wikitext_paragraphs(data), 40_000),
        (web_sentences(data), 12_000),
        (reviews(data), 5_000),
        (lines(data / "chat/train-topical.txt.gz"), 35_000),
        (lines(data / "chat/train-selfdialogue.txt.gz"), 35_000),
        (lines(data / "chat/train-requests.txt.gz"), 15_000),
        (lines(data / "chat/train-tatoeba.txt.gz"), 45_000),
    ]
    seen = {
        letters(line.split("\t")[0])
        for split in ("train", "valid", "test")
        for line in lines(data / f"tatoeba_en_de/{split}.tsv.gz")
    }
    rng, chosen = random.Random(0), []
    for paragraphs, quota in quotas:
        fresh = {key: text for text in sentences(paragraphs) if (key := letters(text)) not in seen}
        seen.update(fresh)
        chosen += rng.sample(list(fresh.values()), min(quota, len(fresh)))
    rng.shuffle(chosen)
    return chosen


def is_plausible(english: str, german: str) -> bool:
    """Rejects the teacher's usual failures: copying, stopping early, looping, unknown letters."""
    return (
        letters(english) != letters(german)
        and 0.75 < (len(german) + 5) / (len(english) + 5) < 1.8
        and "<unk>" not in german
    )


def teach(data: Path, out: Path) -> None:
    """Write English, tab, model-labelled German."""
    tokenizer = AutoTokenizer.from_pretrained(TEACHER)
    with tempfile.TemporaryDirectory() as folder:
        converter = ctranslate2.converters.TransformersConverter(TEACHER)
        converter.convert(folder, quantization="int8", force=True)
        teacher = ctranslate2.Translator(folder, inter_threads=2, intra_threads=1)
    remaining = iter(choose_sentences(data))
    with out.open("w", encoding="utf-8") as file:
        while chunk := list(itertools.islice(remaining, 4096)):
            prompts = tokenizer([f"translate English to German: {text}" for text in chunk])
            results = teacher.translate_batch(
                [tokenizer.convert_ids_to_tokens(ids) for ids in prompts.input_ids],
                max_batch_size=64,
                beam_size=1,
                max_decoding_length=100,
            )
            for english, result in zip(chunk, results, strict=True):
                german = "".join(result.hypotheses[0]).replace("▁", " ").strip()
                if is_plausible(english, german):
                    print(" ".join(english.split()), german, sep="\t", file=file, flush=True)
