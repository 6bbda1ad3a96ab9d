"""Evidence from word n-grams, which joins the network's.

A few hundred rows cannot teach a network what a count of words already shows, and on any amount
of data the two make different mistakes.
"""

import itertools
import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from rnn_nlp.runtime.folder import ModelFolder

NGRAMS_FILE = "ngrams.bin"
# Thai, Lao, Myanmar, Khmer, kana and Han: there, each character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# Python's \w lacks the combining marks, without which Indic and Arabic words fall apart.
WORD = re.compile(rf"(?:[^\W{_UNSPACED}]+|[\u0300-\u036f\u0590-\u0dff])+|\S")
_MULTIPLIER = np.uint32(16_777_619)
_LONGEST = 3


def hashed(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The hash and the text's number for each different n-gram of each text, sorted by hash."""
    words = [WORD.findall(text) for text in texts]
    encoded = map(str.encode, itertools.chain.from_iterable(words))
    single = grams = np.fromiter(map(zlib.crc32, encoded), np.uint32)
    rows = np.repeat(np.arange(len(texts), dtype=np.uint64), list(map(len, words)))
    keys = []
    for before in range(_LONGEST):
        if before:
            grams = grams[:-1] * _MULTIPLIER + single[before:]
        is_inside = rows[: len(grams)] == rows[before:]
        keys.append((grams.astype(np.uint64) << np.uint64(32) | rows[before:])[is_inside])
    ordered = np.sort(np.concatenate(keys))
    ordered = ordered[np.diff(ordered, prepend=ordered[:1] + np.uint64(1)) != 0]
    return (ordered >> np.uint64(32)).astype(np.uint32), ordered.astype(np.uint32)


class Ngrams(NamedTuple):
    """Sorted hashes, and for each a row of what it adds to the labels' logits."""

    hashes: np.ndarray
    weights: np.ndarray

    @classmethod
    def empty(cls, labels: int) -> Self:
        return cls(np.zeros(0, np.uint32), np.zeros((0, labels), np.float32))

    @classmethod
    def read(cls, folder: ModelFolder, labels: int) -> Self:
        try:
            records = np.frombuffer(folder.read(NGRAMS_FILE), _record(labels))
        except ValueError as error:
            raise folder.damaged(NGRAMS_FILE, error) from None
        return cls(records["hash"].copy(), records["weights"].astype(np.float32))

    @classmethod
    def summed(cls, tables: Sequence[Self], factors: Sequence[float]) -> Self:
        hashes = np.concatenate([table.hashes for table in tables])
        weights = np.vstack([f * table.weights for table, f in zip(tables, factors, strict=True)])
        is_kept = weights.any(axis=1)
        joined, places = np.unique(hashes[is_kept], return_inverse=True)
        sums = np.zeros((len(joined), weights.shape[1]), np.float32)
        np.add.at(sums, places, weights[is_kept])
        return cls(joined, sums)

    def to_bytes(self) -> bytes:
        records = np.zeros(len(self.hashes), _record(self.weights.shape[1]))
        records["hash"], records["weights"] = self
        return records.tobytes()

    def evidence(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, labels). The texts are in their plain form."""
        if not len(self.hashes):
            return np.zeros((len(texts), self.weights.shape[1]))
        hashes, rows = hashed(texts)
        places = np.minimum(self.hashes.searchsorted(hashes), len(self.hashes) - 1)
        is_known = self.hashes[places] == hashes
        rows, places = rows[is_known], places[is_known]
        sums = [np.bincount(rows, column[places], len(texts)) for column in self.weights.T]
        return np.stack(sums, axis=1)


def _record(labels: int) -> np.dtype:
    return np.dtype([("hash", "<u4"), ("weights", "<f2", (labels,))])
