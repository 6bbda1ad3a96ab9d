"""Tuned PyTorch language modelling: one tied LSTM layer, AdamW, a decaying rate, bfloat16.

python -m benchmarks.peers.lm_torch CORPUS_DIR SECONDS [float32]
"""

import gzip
import json
import math
import sys
import time
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, BATCH, WINDOW, DROPOUT, RATE = 256, 32, 35, 0.15, 6e-3


class Model(nn.Module):
    def __init__(self, counts: Tensor) -> None:
        super().__init__()
        self.embed = nn.Embedding(len(counts), WIDTH)
        self.rnn = nn.LSTM(WIDTH, WIDTH)
        self.head = nn.Linear(WIDTH, len(counts))
        nn.init.uniform_(self.embed.weight, -0.1, 0.1)
        self.head.weight = self.embed.weight
        self.head.bias.data = (counts / counts.sum()).log()
        self.drop = nn.Dropout(DROPOUT)

    def forward(self, window: Tensor, state: Any, reduction: str) -> tuple[Tensor, Any]:
        outputs, state = self.rnn(self.drop(self.embed(window[:-1])), state)
        logits = self.head(self.drop(outputs).view(-1, WIDTH))
        return functional.cross_entropy(logits, window[1:].reshape(-1), reduction=reduction), state


def columns(ids: Tensor, count: int) -> Tensor:
    return ids[: len(ids) // count * count].view(count, -1).t().contiguous()


def train(model: Model, ids: Tensor, seconds: float, precision: str) -> float:
    """Gives the number of epochs."""
    optimizer = torch.optim.AdamW(
        model.parameters(), RATE, (0.9, 0.99), weight_decay=0.1, fused=True
    )
    data, start, steps = columns(ids, BATCH), time.time(), 0
    while True:
        state = None
        for at in range(0, len(data) - WINDOW - 1, WINDOW):
            if (done := (time.time() - start) / seconds) >= 1:
                return steps * BATCH * WINDOW / len(ids)
            optimizer.param_groups[0]["lr"] = RATE * min(done * 50 + 0.02, 1, (1 - done) / 0.6)
            with torch.autocast("cpu", enabled=precision == "bfloat16"):
                loss, state = model(data[at : at + WINDOW + 1], state, "mean")
            state = tuple(part.detach().float() for part in state)
            model.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 0.25)
            optimizer.step()
            steps += 1


@torch.no_grad()
def perplexity(model: Model, ids: Tensor) -> float:
    data, state, total = columns(ids, 10), None, 0.0
    for at in range(0, len(data) - 1, WINDOW):
        loss, state = model(data[at : at + WINDOW + 1], state, "sum")
        total += loss.item()
    return math.exp(total / data[1:].numel())


def main(folder: Path, seconds: float, precision: str = "bfloat16") -> None:
    vocab: dict[str, int] = {}

    def read(split: str) -> Tensor:
        text = gzip.decompress((folder / f"{split}.txt.gz").read_bytes()).decode()
        return torch.tensor(
            [vocab.setdefault(w, len(vocab)) for w in text.replace("\n", " <eos> ").split()]
        )

    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    training, test = read("train"), read("test")
    model = Model(torch.bincount(training, minlength=len(vocab)).float() + 1)
    epochs = train(model, training, seconds, precision)
    model.eval()
    print(json.dumps({"epochs": round(epochs, 1), "perplexity": round(perplexity(model, test), 2)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]), *sys.argv[3:])
