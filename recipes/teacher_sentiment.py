"""Teach DistilBERT three classes, then let it label shippable text for `sentiment_en`."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from recipes import corpora, opinions
from recipes.teachers import DTYPE, batches, probabilities

TEACHER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
LABELS = ["negative", "neutral", "positive"]
_FROZEN_LAYERS = 3
_LEARNING_RATE = 6e-5


class Teacher:
    def __init__(self, model: str | Path) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(TEACHER)
        self.model = AutoModelForSequenceClassification.from_pretrained(model)

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        return np.array(probabilities(self.model, self._ids(texts)))

    def learn_neutral(self, rows: Sequence[tuple[str, str]]) -> None:
        """One pass. The lower layers stay as they are, and so keep what they know of reviews."""
        torch.manual_seed(0)
        model, polar = self.model, self.model.classifier
        model.classifier = torch.nn.Linear(polar.in_features, len(LABELS))
        with torch.no_grad():
            model.classifier.weight.zero_()[[0, 2]] = polar.weight / 3
            model.classifier.bias.zero_()
        model.config.id2label = dict(enumerate(LABELS))
        model.config.label2id = {label: at for at, label in enumerate(LABELS)}
        model.distilbert.embeddings.requires_grad_(False)
        model.distilbert.transformer.layer[:_FROZEN_LAYERS].requires_grad_(False)
        trained = [weight for weight in model.parameters() if weight.requires_grad]
        optimizer = torch.optim.AdamW(trained, fused=True)
        targets = torch.tensor([LABELS.index(label) for _, label in rows])
        steps = list(batches(self._ids([text for text, _ in rows]), 1024))
        for step, (chosen, inputs) in enumerate(steps):
            rate = _LEARNING_RATE * min((step + 1) / 40, 1 - step / len(steps))
            optimizer.param_groups[0]["lr"] = rate
            with torch.autocast("cpu", torch.bfloat16, enabled=torch.bfloat16 == DTYPE):
                logits = model(**inputs).logits.float()
            # Batches of short texts have more rows, and each row should count the same.
            loss = torch.nn.functional.cross_entropy(logits, targets[chosen], reduction="sum")
            (loss / 50).backward()
            optimizer.step()
            optimizer.zero_grad()
            if step % 100 == 0:
                print(f"step {step} of {len(steps)}: loss {loss / len(chosen):.3f}", flush=True)

    def _ids(self, texts: Sequence[str]) -> list[list[int]]:
        return self._tokenizer(list(texts), truncation=True, max_length=160)["input_ids"]


def teach(data: Path, work: Path) -> None:
    """Write `taught.jsonl`: each text, and the probabilities of `LABELS`."""
    reddit = corpora.labelled(data / "goemotions/train.csv.gz")
    reviews = corpora.labelled(data / "dynasent/train.csv.gz")
    if not (work / "teacher").exists():
        tuned = Teacher(TEACHER)
        tuned.learn_neutral(reddit + 2 * reviews)
        tuned.model.save_pretrained(work / "teacher")
    teacher = Teacher(work / "teacher")
    words = opinions.common_words(data)
    strengths = 1 - teacher.probabilities(words)[:, LABELS.index("neutral")]
    loaded = [words[at] for at in np.argsort(-strengths)[: len(words) // 4]]
    texts = [text for text, _ in reddit + reviews] + opinions.texts(data, loaded)
    print(f"Labelling {sum(len(text.split()) for text in texts):,} words.", flush=True)
    with (work / "taught.partial").open("w", encoding="utf-8") as file:
        for start in range(0, len(texts), 20_000):
            part = texts[start : start + 20_000]
            for text, found in zip(part, teacher.probabilities(part).tolist(), strict=True):
                print(json.dumps([text, [round(share, 4) for share in found]]), file=file)
    (work / "taught.partial").replace(work / "taught.jsonl")
