"""The ready neural models that a user might pick instead: their quality, and items a second.

python -m benchmarks.peers.pretrained t5|distilbert|spacy_pos|spacy_ner TEXTS.json

The file holds the texts, or for spaCy lists of tokens. The answers are printed with the speed.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.measure import median_seconds

Peer = Callable[[list[Any]], list[Any]]
_CORES = 2
_ENTITIES = {"PERSON": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC"}


def t5() -> Peer:
    """T5-small in int8 on CTranslate2, greedy, with a batch on each core."""
    import ctranslate2
    from transformers import AutoTokenizer

    name = "google-t5/t5-small"
    tokenizer = AutoTokenizer.from_pretrained(name)
    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(name).convert(folder, None, "int8", True)
        translator = ctranslate2.Translator(folder, inter_threads=_CORES, intra_threads=1)

    def translate(texts: list[str]) -> list[str]:
        ids = tokenizer([f"translate English to German: {text}" for text in texts])["input_ids"]
        tokens = list(map(tokenizer.convert_ids_to_tokens, ids))
        results = translator.translate_batch(tokens, beam_size=1, max_batch_size=64)
        return [tokenizer.convert_tokens_to_string(one.hypotheses[0]) for one in results]

    return translate


def distilbert() -> Peer:
    """Tuned on SST-2, in bfloat16, in batches of like length."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSequenceClassification.from_pretrained(name).eval().bfloat16()

    @torch.inference_mode()
    def classify(texts: list[str]) -> list[str]:
        order = sorted(range(len(texts)), key=lambda at: len(texts[at]))
        found: dict[int, int] = {}
        for start in range(0, len(order), 32):
            rows = order[start : start + 32]
            inputs = tokenizer([texts[at] for at in rows], padding=True, return_tensors="pt")
            found |= dict(zip(rows, model(**inputs).logits.argmax(-1).tolist(), strict=True))
        return [("negative", "positive")[found[at]] for at in sorted(found)]

    return classify


def spacy_tagger(components: list[str], tag: Callable[[Any], str]) -> Peer:
    """en_core_web_sm on given tokens, with only the components that the job needs."""
    import spacy
    from spacy.tokens import Doc

    nlp = spacy.load("en_core_web_sm", enable=components)
    return lambda sentences: [
        list(map(tag, document))
        for document in nlp.pipe((Doc(nlp.vocab, words) for words in sentences), batch_size=256)
    ]


def _entity(token: Any) -> str:
    return f"{token.ent_iob_}-{_ENTITIES[token.ent_type_]}" if token.ent_type_ in _ENTITIES else "O"


PEERS = {
    "t5": t5,
    "distilbert": distilbert,
    "spacy_pos": lambda: spacy_tagger(["tok2vec", "tagger", "attribute_ruler"], lambda t: t.pos_),
    "spacy_ner": lambda: spacy_tagger(["ner"], _entity),
}

if __name__ == "__main__":
    peer, items = PEERS[sys.argv[1]](), json.loads(Path(sys.argv[2]).read_bytes())
    answers = peer(items)
    print(json.dumps({"answers": answers, "seconds": median_seconds(lambda: peer(items), 1)}))
