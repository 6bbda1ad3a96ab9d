"""The part of a reference script that runs a bidirectional encoder. Exports get a copy of it."""

import json
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.settings = json.loads((folder / "manifest.json").read_bytes())["settings"]
        interpreter = Interpreter(model_content=(folder / "model.tflite").read_bytes())
        names = interpreter.get_signature_list()
        self.call = {name: interpreter.get_signature_runner(name) for name in names}

    def zero_state(self, name: str) -> np.ndarray:
        return np.zeros(self.call[name].get_input_details()["state"]["shape"], np.float32)

    def encode(self, ids: list[int] | list[list[int]]) -> np.ndarray:
        """A row for each token."""
        vectors = self.call["embed"](tokens=np.array(ids, np.int32))["vectors"]
        for layer in range(sum(name.startswith("encode_") for name in self.call)):
            state, forward, backward = self.zero_state(f"encode_{layer}"), [], []
            for first, last in zip(vectors[:, None], vectors[::-1, None], strict=True):
                result = self.call[f"encode_{layer}"](forward=first, backward=last, state=state)
                state = result["state"]
                forward.append(result["forward"][0])
                backward.append(result["backward"][0])
            outputs = np.hstack([forward, backward[::-1]])
            vectors = self.call[f"merge_{layer}"](inputs=vectors, outputs=outputs)["vectors"]
        return np.asarray(vectors)
