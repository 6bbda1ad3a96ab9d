"""What is fitted after the network: the n-grams' weights, and how far to trust each of the two."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, sparse, special

from rnn_nlp.tasks.sentiment.ngrams import Ngrams, hashed

# Weights in all: while they are fitted, and in the file.
_MOST_FITTED, _MOST_KEPT = 2_400_000, 400_000
_ITERATIONS = 30
_PENALTY = 1.0
_DOUBT = 3.0


def fit_ngrams(texts: Sequence[str], targets: np.ndarray, weights: np.ndarray) -> Ngrams:
    """Logistic regression on n-grams scaled by their naive Bayes ratios (Wang and Manning, 2012).

    `targets` is (texts, labels). Of a label that no text has, the n-grams say nothing.
    """
    is_used = targets.sum(axis=0) > 0
    targets, labels = targets[:, is_used], int(is_used.sum())
    hashes, rows = hashed(texts)
    starts = np.flatnonzero(np.diff(hashes, prepend=hashes[:1] + np.uint32(1)))
    uses = np.diff(starts, append=len(hashes))
    least = 1 + int(np.sort(uses)[::-1][_MOST_FITTED // labels :][:1].sum())
    is_kept = uses >= least
    hashes, rows, uses = hashes[starts[is_kept]], rows[np.repeat(is_kept, uses)], uses[is_kept]
    has = sparse.csr_array(
        (np.ones(len(rows), np.float32), rows.astype(np.int32), np.append(0, uses.cumsum())),
        shape=(len(uses), len(texts)),
    )
    counts = has @ targets + 1
    others = counts.sum(axis=1, keepdims=True) - counts - labels + 2
    ratios = np.log(counts / counts.sum(axis=0)) - np.log(others / others.sum(axis=0))
    # Each weight in units of its own curvature, without which the search is slow.
    units = 1 / np.sqrt(_PENALTY + 0.05 * uses[:, None] * ratios**2)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        scales = flat.reshape(ratios.shape) * units
        logits = has.T @ np.float32(scales * ratios)
        logs = special.log_softmax(logits, axis=1)
        errors = np.float32(weights[:, None] * (np.exp(logs) - targets))
        value = _PENALTY / 2 * np.sum(scales**2) - np.sum(weights[:, None] * targets * logs)
        return value, (((has @ errors) * ratios + _PENALTY * scales) * units).ravel()

    options = {"maxiter": _ITERATIONS, "maxcor": 4}
    found = optimize.minimize(
        loss, np.zeros(ratios.size), jac=True, method="L-BFGS-B", options=options
    )
    fitted = found.x.reshape(ratios.shape) * units * ratios
    kept = np.sort(np.argsort(-np.ptp(fitted, axis=1) * np.sqrt(uses))[: _MOST_KEPT // labels])
    table = np.zeros((len(kept), len(is_used)), np.float32)
    table[:, is_used] = fitted[kept]
    return Ngrams(hashes[kept], table)


def fit_trust(
    logits: np.ndarray, targets: np.ndarray, weights: np.ndarray, usual: Sequence[float]
) -> np.ndarray:
    """A factor for each part of `logits`, (parts, rows, labels), that makes their sum the best
    calibrated on held-out rows. This is temperature scaling (Guo et al., 2017).

    A handful of rows cannot move the factors far from the `usual` ones.
    """

    def loss(trust: np.ndarray) -> float:
        logs = special.log_softmax(np.tensordot(trust, logits, 1), axis=1)
        doubt = _DOUBT * np.sum((trust - usual) ** 2)
        return float(doubt - np.sum(weights[:, None] * targets * logs))

    return np.asarray(optimize.minimize(loss, usual, bounds=[(0, 20)] * len(usual)).x)
