"""Labelling one text, with LiteRT and SentencePiece alone.

python reference.py "Some text."    labels it
python reference.py                 checks test_vectors.json
"""

import re
import unicodedata
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece

from rnn_nlp.export.reference_encoder import Encoder

SEGMENT = 64
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"


class Model(Encoder):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.tokenizer = sentencepiece.SentencePieceProcessor(str(folder / "tokenizer.model"))
        record = [("hash", "<u4"), ("weights", "<f2", (len(self.settings["labels"]),))]
        self.ngrams = np.fromfile(folder / "ngrams.bin", record)

    def evidence(self, plain: str) -> np.ndarray:
        """The summed weights of the different n-grams of one to three words."""
        words = re.findall(rf"(?:[^\W{UNSPACED}]+|[\u0300-\u036f\u0590-\u0dff])+|\S", plain)
        hashes = set()
        for start in range(len(words)):
            value = 0
            for word in words[start : start + 3]:
                value = (value * 16_777_619 + zlib.crc32(word.encode())) % 2**32
                hashes.add(value)
        found = self.ngrams[np.isin(self.ngrams["hash"], list(hashes))]
        return np.asarray(found["weights"].sum(axis=0, dtype=float))

    def run(self, text: str) -> dict[str, Any]:
        plain = unicodedata.normalize("NFKC", text).translate(str.maketrans("’‘“”", "''\"\""))
        plain = " ".join(re.sub("<br ?/?>", " ", plain.lower()).split())
        plain = " " + re.sub(r" (?=[.,;:!?)]|n't\b|'(?:s|re|ve|ll|d|m)\b)|(?<=\() ", "", plain)
        ids = self.tokenizer.encode(plain)
        segments = [self.encode(ids[at : at + SEGMENT]) for at in range(0, len(ids), SEGMENT)]
        vectors = np.concatenate(segments)[None]
        logits = self.call["classify"](highest=vectors.max(1), mean=vectors.mean(1))["logits"][0]
        shares = np.exp(self.settings["scale"] * logits + self.evidence(plain))
        probabilities = (shares / shares.sum()).round(2).tolist()
        label = self.settings["labels"][shares.argmax()]
        return {"text": text, "ids": ids, "probabilities": probabilities, "output": label}
