"""Greedy text generation, with LiteRT and SentencePiece alone.

python reference.py "Some text"    continues the text
python reference.py                checks test_vectors.json
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece
from ai_edge_litert.interpreter import Interpreter

END = 3


class Model:
    def __init__(self, folder: Path) -> None:
        settings = json.loads((folder / "manifest.json").read_bytes())["settings"]
        self.tokenizer = sentencepiece.SentencePieceProcessor(str(folder / "tokenizer.model"))
        self.line_end = END if settings["unit"] == "word" else self.tokenizer.piece_to_id("<0x0A>")
        interpreter = Interpreter(model_content=(folder / "model.tflite").read_bytes())
        self.step = interpreter.get_signature_runner("step")

    def run(self, text: str, count: int = 20) -> dict[str, Any]:
        prompt = [self.line_end, *self.tokenizer.encode(text)]
        state = np.zeros(self.step.get_input_details()["state"]["shape"], np.float32)
        tokens = list(prompt)
        for at in range(len(prompt) + count - 1):
            result = self.step(token=np.array([tokens[at]], np.int32), state=state)
            state = result["state"]
            if at == len(tokens) - 1:
                tokens.append(int(result["probabilities"][0].argmax()))
        output = self.tokenizer.decode(tokens[1:])
        return {"text": text, "ids": prompt, "output_ids": tokens[len(prompt) :], "output": output}
