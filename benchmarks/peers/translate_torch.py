"""Tuned PyTorch translation: a BiLSTM encoder, a two-layer LSTM decoder, dot attention.

python -m benchmarks.peers.translate_torch CORPUS_DIR SECONDS [float32]
"""

import gzip
import io
import json
import random
import sys
import time
from pathlib import Path
from typing import Any

import sacrebleu
import sentencepiece
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from benchmarks.measure import median_seconds

VOCAB, WIDTH, BATCH, RATE = 5000, 256, 64, 4e-3
PAD, START, END = 0, 1, 2


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(VOCAB, WIDTH)
        nn.init.normal_(self.embed.weight, std=WIDTH**-0.5)
        self.encoder = nn.LSTM(WIDTH, WIDTH // 2, bidirectional=True)
        self.decoder = nn.LSTM(WIDTH, WIDTH)
        self.top = nn.LSTM(2 * WIDTH, WIDTH)
        self.query = nn.Linear(WIDTH, WIDTH)
        self.mix = nn.Linear(2 * WIDTH, WIDTH)
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(3))
        self.drop = nn.Dropout(0.2)
        self.bias = nn.Parameter(torch.zeros(VOCAB))

    def encode(self, source: Tensor) -> tuple[Tensor, Tensor]:
        embedded = self.drop(self.embed(source) * WIDTH**0.5)
        memory = self.norms[0](self.encoder(embedded)[0] + embedded * 0.3)
        return memory.transpose(0, 1), (source != PAD).t()[:, None]

    def decode(
        self, target: Tensor, memory: Tensor, mask: Tensor, state: Any = (None, None)
    ) -> Any:
        embedded = self.drop(self.embed(target) * WIDTH**0.5)
        hidden, first = self.decoder(embedded, state[0])
        hidden = self.norms[1](hidden + embedded * 0.3)
        query = self.query(hidden).transpose(0, 1)
        context = functional.scaled_dot_product_attention(query, memory, memory, mask).transpose(
            0, 1
        )
        top, second = self.top(self.drop(torch.cat([hidden, context], -1)), state[1])
        output = self.drop(self.norms[2](self.mix(torch.cat([top, context], -1)) + top))
        return functional.linear(output, self.embed.weight, self.bias), (first, second)


def train(
    model: Model, pairs: list[tuple[Tensor, Tensor]], seconds: float, precision: str
) -> float:
    """Gives the number of epochs."""
    optimizer = torch.optim.AdamW(
        model.parameters(), RATE, (0.9, 0.98), weight_decay=0.05, fused=True
    )
    start, seen = time.time(), 0
    while True:
        pairs.sort(key=lambda pair: (len(pair[1]) // 2, len(pair[0]) + random.random() * 2))
        batches = [pairs[at : at + BATCH] for at in range(0, len(pairs), BATCH)]
        random.shuffle(batches)
        for batch in batches:
            if (done := (time.time() - start) / seconds) >= 1:
                return seen / len(pairs)
            optimizer.param_groups[0]["lr"] = RATE * min(done * 30 + 0.02, 1, (1 - done) / 0.7)
            source, target = (pad_sequence(side) for side in zip(*batch, strict=True))
            with torch.autocast("cpu", enabled=precision == "bfloat16"):
                logits = model.decode(target[:-1], *model.encode(source))[0].flatten(0, 1)
                loss = functional.cross_entropy(
                    logits, target[1:].flatten(), ignore_index=PAD, label_smoothing=0.1
                )
            model.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimizer.step()
            seen += len(batch)


@torch.no_grad()
def translate(model: Model, tokenizer: Any, sources: list[Tensor]) -> list[str]:
    """Greedily, in batches of like length."""
    order, found = sorted(range(len(sources)), key=lambda row: len(sources[row])), {}
    for at in range(0, len(order), 50):
        rows = order[at : at + 50]
        memory = model.encode(pad_sequence([sources[row] for row in rows]))
        steps, state = [torch.full((1, len(rows)), START)], (None, None)
        while len(steps) < 70 and not (torch.cat(steps) == END).any(0).all():
            logits, state = model.decode(steps[-1], *memory, state)
            steps.append(logits.argmax(-1))
        for row, ids in zip(rows, torch.cat(steps[1:]).t().tolist(), strict=True):
            found[row] = tokenizer.decode(ids[: [*ids, END].index(END)])
    return [found[row] for row in sorted(found)]


def read(folder: Path, split: str) -> list[list[str]]:
    """The sources and the targets, from a table or from an English and a German file."""

    def lines(kind: str) -> list[str]:
        text = gzip.decompress((folder / f"{split}.{kind}.gz").read_bytes()).decode()
        return text.rstrip("\n").split("\n")

    if (folder / f"{split}.tsv.gz").exists():
        return [[line.split("\t")[side] for line in lines("tsv")] for side in (0, 1)]
    return [lines("en"), lines("de")]


def main(folder: Path, seconds: float, precision: str = "bfloat16") -> None:
    training, test = read(folder, "train"), read(folder, "test")
    torch.manual_seed(0)
    random.seed(0)
    torch.set_flush_denormal(True)
    proto = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(training[0] + training[1]),
        model_writer=proto,
        vocab_size=VOCAB,
        model_type="bpe",
        pad_id=PAD,
        unk_id=3,
        character_coverage=1.0,
        minloglevel=2,
    )
    tokenizer = sentencepiece.SentencePieceProcessor(model_proto=proto.getvalue())

    def encode(lines: list[str], *first: int) -> list[Tensor]:
        return [torch.tensor([*first, *tokenizer.encode(line), END]) for line in lines]

    model = Model()
    pairs = list(zip(encode(training[0]), encode(training[1], START), strict=True))
    epochs = train(model, pairs, seconds, precision)
    model.eval()
    sources = encode(test[0])
    bleu = sacrebleu.corpus_bleu(translate(model, tokenizer, sources), [test[1]]).score
    speed = len(sources) / median_seconds(lambda: translate(model, tokenizer, sources))
    print(
        json.dumps(
            {
                "epochs": round(epochs, 1),
                "greedy_bleu": round(bleu, 2),
                "greedy_per_second": round(speed),
            }
        )
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]), *sys.argv[3:])
