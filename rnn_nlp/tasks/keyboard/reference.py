"""Next words and completions, with LiteRT and the vocabulary alone.

python reference.py "see you tom"    suggests
python reference.py                  checks test_vectors.json
"""

import bisect
import json
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np
import regex
from ai_edge_litert.interpreter import Interpreter

UNKNOWN, START = 1, 3
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
WORD = rf"[^\W{UNSPACED}]+(?:'[^\W{UNSPACED}]+)*"


def fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower().replace("’", "'")


class Model:
    def __init__(self, folder: Path) -> None:
        self.first = json.loads((folder / "manifest.json").read_bytes())["settings"]["first_word"]
        self.words = (folder / "vocabulary.txt").read_bytes().decode().split("\n")[:-1]
        self.keys = [fold(word) for word in self.words]
        self.ids = {key: at for at, key in enumerate(self.keys)}
        interpreter = Interpreter(model_content=(folder / "model.tflite").read_bytes())
        self.step, self.rank = map(interpreter.get_signature_runner, ("step", "rank"))

    def encode(self, text: str) -> list[int]:
        ids = [START]
        while found := regex.search(rf"([{UNSPACED}]{{1,8}})|{WORD}|(?=\S)\X", text):
            token = found[0]
            # Unspaced scripts are cut by longest match.
            while found[1] and len(token) > 1 and token not in self.ids:
                token = token[:-1]
            stand_in = "<0>" if token[0].isdigit() else f"<-{token[-2:]}>"
            ids.append(self.ids.get(token) or self.ids.get(stand_in, UNKNOWN))
            text = text[found.start() + len(token) :]
        return ids

    def run(self, text: str) -> dict[str, Any]:
        line = fold(text).split("\n")[-1]
        prefix = regex.match(rf"(?r)(?:{WORD}'?)?", line)[0]
        ids = self.encode(line.removesuffix(prefix))
        result = {"state": np.zeros(self.step.get_input_details()["state"]["shape"], np.float32)}
        for token in ids:
            result = self.step(token=np.array([token], np.int32), state=result["state"])
        first, end = (
            np.array([bisect.bisect_left(self.keys, key, self.first)], np.int32)
            for key in (prefix, prefix + "\U0010ffff")
        )
        ranked = self.rank(vector=result["vector"], first=first, end=end)
        best = ranked["ids"][0][ranked["scores"][0] >= 0][:3].tolist()
        output = " ".join(self.words[token] for token in best)
        return {"text": text, "ids": ids, "output_ids": best, "output": output}
