"""Finishing a trained classifier: its n-grams, and its calibration on held-out rows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import safetensors.numpy

from rnn_nlp.data.batching import pad, round_up
from rnn_nlp.data.corpus import joined, shuffled, thinned
from rnn_nlp.data.labelled import Labelled
from rnn_nlp.messages import say
from rnn_nlp.runtime.folder import WEIGHTS_FILE, ModelFolder
from rnn_nlp.runtime.predictor import read_tokenizer
from rnn_nlp.tasks.sentiment.feed import balancing_weights, target_shares
from rnn_nlp.tasks.sentiment.fitting import fit_ngrams, fit_trust
from rnn_nlp.tasks.sentiment.new_labels import new_label_leads, new_label_offset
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
    base, rehearsal = prepared.job.base, prepared.checkpoint.record.plan.rehearsal
    labels = model.settings(Settings).labels
    old_labels = len(base.settings(Settings).labels if base and prepared.rehearsal else labels)
    old = shuffled(prepared.rehearsal, seed=0)
    old_held_out = prepared.tuning.old_held_out if prepared.tuning and old else []
    if not old_held_out:
        spared = min(_REHEARSED_TO_CALIBRATE, len(old) // 2)
        old_held_out, old = old[:spared], old[spared:]
    tables = [Ngrams.read(model, len(labels)), _fitted_ngrams(prepared, old, labels, old_labels)]

    sets = [part for part in (prepared.held_out, old_held_out) if part and prepared.held_out]
    held_out = [example for part in sets for example in part]
    texts, targets = [plain(one.text) for one in held_out], target_shares(held_out, labels)
    found = _network_logits(prepared.job.recipe.trained_network(model), model, texts)
    is_new = np.broadcast_to(np.arange(len(labels)) >= old_labels, found.shape)
    logits = np.stack([found, *(one.evidence(texts) for one in tables), is_new])
    shares = np.array([len(prepared.held_out) / len(part) for part in sets for _ in part])
    # Rehearsal made the new labels rarer, by this much, than they are in the user's file.
    usual = (*(_TRUST_AFTER_FINE_TUNING if base else _TRUST), math.log1p(rehearsal))
    trust = fit_trust(logits, targets, shares, usual)
    scale, *factors, wanted = trust.tolist()
    model.manifest.settings["scale"] = round(scale, 4)
    files = model.read_all() | {NGRAMS_FILE: Ngrams.summed(tables, factors).to_bytes()}

    if len(labels) > old_labels and scale:
        summed = np.tensordot(trust[:-1], logits[:-1], 1)
        parts = np.split(np.arange(len(held_out)), [len(prepared.held_out)])
        own, rehearsed = (new_label_leads(summed[at], targets[at], old_labels) for at in parts)
        offset = new_label_offset(own, rehearsed, wanted)
        if offset < wanted:
            say("New labels are held back to keep the old ones right. --rehearsal 0 frees them.")
        weights = model.weights()
        weights["label_bias"][old_labels:] += offset / scale
        files[WEIGHTS_FILE] = safetensors.numpy.save(weights)
    return ModelFolder(model.manifest, files)


def _fitted_ngrams(
    prepared: Preparation[Labelled], old: Sequence[Labelled], labels: Sequence[str], old_labels: int
) -> Ngrams:
    size, examples = prepared.job.recipe.size, prepared.examples
    adds_labels = len(labels) > old_labels
    if adds_labels:
        # Only beside old rows can the n-grams learn what a new label is not.
        wanted = 2 * prepared.checkpoint.record.plan.rehearsal * size(examples)
        examples = joined(examples, thinned(old, wanted / size(old)))
    examples = thinned(examples, _MOST_FITTED_BYTES / size(examples))
    targets, texts = target_shares(examples, labels), [plain(one.text) for one in examples]
    ngrams = fit_ngrams(texts, targets, balancing_weights(targets))
    if adds_labels and prepared.tuning:
        # Between the old labels, rehearsed rows teach nothing that the base does not know better.
        among_old = ngrams.weights[:, :old_labels]
        among_old -= prepared.tuning.novelty * (among_old - among_old.mean(axis=1, keepdims=True))
    return ngrams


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
