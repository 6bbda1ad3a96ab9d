"""Finishing a trained classifier: its n-grams, and its calibration on held-out rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rnn_nlp.data.batching import pad, round_up
from rnn_nlp.data.corpus import joined, shuffled, thinned
from rnn_nlp.data.labelled import Labelled
from rnn_nlp.runtime.folder import ModelFolder
from rnn_nlp.runtime.predictor import read_tokenizer
from rnn_nlp.tasks.sentiment.feed import balancing_weights, target_shares
from rnn_nlp.tasks.sentiment.fitting import fit_ngrams, fit_trust
from rnn_nlp.tasks.sentiment.ngrams import NGRAMS_FILE, Ngrams
from rnn_nlp.tasks.sentiment.settings import SEGMENT, Settings
from rnn_nlp.tasks.sentiment.text import plain
from rnn_nlp.training import backend
from rnn_nlp.training.preparation import Preparation

_MOST_FITTED_BYTES = 50_000_000
_MOST_SEGMENTS = 256
_REHEARSED_TO_CALIBRATE = 300
# The usual factors for the network, the base model's n-grams and the new ones.
_TRUST, _TRUST_AFTER_FINE_TUNING = (0.7, 0.0, 0.6), (1.0, 0.8, 0.4)


def polished(model: ModelFolder, prepared: Preparation[Labelled]) -> ModelFolder:
    """In fine-tuning, the old and the new rows count the same."""
    size, base = prepared.job.recipe.size, prepared.job.base
    labels = model.settings(Settings).labels
    examples, old = prepared.examples, shuffled(prepared.rehearsal, seed=0)
    old_held_out = prepared.tuning.old_held_out if prepared.tuning and old else []
    if not old_held_out:
        spared = min(_REHEARSED_TO_CALIBRATE, len(old) // 2)
        old_held_out, old = old[:spared], old[spared:]
    if base and labels != base.settings(Settings).labels:
        # Only beside old rows can the n-grams learn what a new label is not.
        examples = joined(examples, thinned(old, 2 * size(examples) / max(size(old), 1)))
    examples = thinned(examples, _MOST_FITTED_BYTES / size(examples))
    targets, texts = target_shares(examples, labels), [plain(one.text) for one in examples]
    tables = [
        Ngrams.read(model, len(labels)),
        fit_ngrams(texts, targets, balancing_weights(targets)),
    ]

    sets = [part for part in (prepared.held_out, old_held_out) if part and prepared.held_out]
    held_out = [example for part in sets for example in part]
    texts = [plain(example.text) for example in held_out]
    found = _network_logits(prepared.job.recipe.trained_network(model), model, texts)
    logits = np.stack([found, *(one.evidence(texts) for one in tables)])
    weights = np.array([len(prepared.held_out) / len(part) for part in sets for _ in part])
    usual = _TRUST_AFTER_FINE_TUNING if base else _TRUST
    scale, *factors = fit_trust(logits, target_shares(held_out, labels), weights, usual).tolist()
    model.manifest.settings["scale"] = round(scale, 4)
    ngrams = Ngrams.summed(tables, factors)
    return ModelFolder(model.manifest, {**model.read_all(), NGRAMS_FILE: ngrams.to_bytes()})


def _network_logits(network: Any, model: ModelFolder, texts: Sequence[str]) -> np.ndarray:
    """Through Keras, since there is no TFLite file yet, and on JAX there will be none."""
    settings = model.settings(Settings)
    run: Any = backend.compiled(
        lambda tokens: network.logits(tokens), np.zeros((1, 1, SEGMENT), np.int32), free=1
    )
    ids = [row[: SEGMENT * _MOST_SEGMENTS] for row in read_tokenizer(model).encode_all(texts)]
    segments = np.array([round_up(-(-len(row) // SEGMENT)) for row in ids])
    logits = np.zeros((len(texts), len(settings.labels)))
    for count in np.unique(segments):
        rows = np.flatnonzero(segments == count)
        for part in np.array_split(rows, -(-len(rows) * count // _MOST_SEGMENTS)):
            tokens = pad([ids[row] for row in part], count * SEGMENT)
            logits[part] = run(tokens.reshape(len(part), count, SEGMENT))
    return logits
