"""Tagging the words between spaces, with LiteRT alone.

python reference.py "Visit Oslo ."    tags them
python reference.py                   checks test_vectors.json
"""

import json
import re
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np

from rnn_nlp.export.reference_encoder import Encoder


def kind(character: str) -> str:
    if not character.isalpha():
        return "0" if character.isdigit() else character
    if character.isupper() or character.islower():
        return "X" if character.isupper() else "x"
    return chr(0x100 + sum(unicodedata.name(character, "?")[:4].encode()) % 200)


class Model(Encoder):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        names = (folder / "features.txt").read_bytes().decode().split("\n")
        self.ids = {name.lower() if name[:1] == "w" else name: at for at, name in enumerate(names)}
        steps = np.array(json.loads((folder / "transitions.json").read_bytes()), float)
        self.transitions = np.where(np.isnan(steps), -np.inf, steps)
        self.tags = self.settings["labels"]
        if self.settings["marks_spans"]:
            # The network's B, I, E and S, written in IOB2.
            self.tags = ["O", *(f"{prefix}-{label}" for label in self.tags for prefix in "BIIB")]

    def features(self, token: str) -> list[int]:
        token = unicodedata.normalize("NFKC", token).translate(str.maketrans("’‘“”–—", "''\"\"--"))
        shape = re.sub(r"(.)\1{3,}", r"\1\1\1", "".join(map(kind, token[:40])))[:8]
        word = re.sub(r"\d", "0", token[:40].lower())
        values = [word, shape, *(word[:n] for n in (1, 2, 3)), *(word[-n:] for n in (1, 2, 3, 4))]
        pairs = zip("wsabcvxyz", values, strict=True)
        return [self.ids.get(slot + value, self.ids[slot]) for slot, value in pairs]

    def run(self, text: str) -> dict[str, Any]:
        ids = [self.features(token) for token in text.split()]
        scores = self.encode(ids)
        best = [self.transitions[-1, :-1] + scores[0]]
        for row in scores[1:]:
            best.append((best[-1][:, None] + self.transitions[:-1, :-1]).max(axis=0) + row)
        path = [-1]
        for row in reversed(best):
            path.insert(0, int((row + self.transitions[:-1, path[0]]).argmax()))
        output = " ".join(self.tags[tag] for tag in path[:-1])
        return {"text": text, "ids": ids, "output_ids": path[:-1], "output": output}
