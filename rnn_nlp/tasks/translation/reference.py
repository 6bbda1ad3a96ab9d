"""Greedy translation of one sentence, with LiteRT and SentencePiece alone.

python reference.py "Some text."    translates
python reference.py                 checks test_vectors.json
"""

from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece

from rnn_nlp.export.reference_encoder import Encoder

START, END = 2, 3


class Model(Encoder):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.tokenizer = sentencepiece.SentencePieceProcessor(str(folder / "tokenizer.model"))

    def run(self, text: str) -> dict[str, Any]:
        # The model expects a space before the first word, as before any other.
        spaced = " " + (text.lower() if self.settings["lowercase"] else text)
        source = [*self.tokenizer.encode(spaced), END]
        memory, mask = self.encode(source)[None], np.ones((1, len(source)), np.float32)
        context = {"memory": memory, "mask": mask}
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
