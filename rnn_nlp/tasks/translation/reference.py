"""Greedy translation of one sentence, with LiteRT and SentencePiece alone.

python reference.py "Some text."    translates
python reference.py                 checks test_vectors.json
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece
from ai_edge_litert.interpreter import Interpreter

START, END = 2, 3


class Model:
    def __init__(self, folder: Path) -> None:
        self.settings = json.loads((folder / "manifest.json").read_bytes())["settings"]
        self.tokenizer = sentencepiece.SentencePieceProcessor(str(folder / "tokenizer.model"))
        interpreter = Interpreter(model_content=(folder / "model.tflite").read_bytes())
        names = interpreter.get_signature_list()
        self.call = {name: interpreter.get_signature_runner(name) for name in names}

    def zero_state(self, name: str) -> np.ndarray:
        return np.zeros(self.call[name].get_input_details()["state"]["shape"], np.float32)

    def encode(self, ids: list[int]) -> np.ndarray:
        vectors = self.call["embed"](tokens=np.array(ids, np.int32))["vectors"]
        for layer in range(self.settings["encoder_layers"]):
            state, forward, backward = self.zero_state(f"encode_{layer}"), [], []
            for first, last in zip(vectors[:, None], vectors[::-1, None], strict=True):
                result = self.call[f"encode_{layer}"](forward=first, backward=last, state=state)
                state = result["state"]
                forward.append(result["forward"][0])
                backward.append(result["backward"][0])
            outputs = np.hstack([forward, backward[::-1]])
            vectors = self.call[f"merge_{layer}"](inputs=vectors, outputs=outputs)["vectors"]
        return np.asarray(vectors[None])

    def run(self, text: str) -> dict[str, Any]:
        # The model expects a space before the first word, as before any other.
        spaced = " " + (text.lower() if self.settings["lowercase"] else text)
        source = [*self.tokenizer.encode(spaced), END]
        context = {"memory": self.encode(source), "mask": np.ones((1, len(source)), np.float32)}
        state, target = self.zero_state("decode"), [START]
        while len(target) <= 2 * max(1, self.settings["length_ratio"]) * len(source) + 5:
            result = self.call["decode"](
                token=np.array(target[-1:], np.int32), state=state, **context
            )
            state, token = result["state"], int(result["probabilities"][0].argmax())
            if token == END:
                break
            target.append(token)
        output = self.tokenizer.decode(target[1:]).strip()
        return {"text": text, "ids": source, "output_ids": target[1:], "output": output}
