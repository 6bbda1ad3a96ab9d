"""What is fitted after the network: the n-grams' weights, and how far to trust each of the two."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, sparse, special

from rnn_nlp.tasks.sentiment.ngrams import Ngrams, hashed

# Weights in all: while they are fitted, and in the file.
_MOST_FITTED, _MOST_KEPT = 2_400_000, 400_000
_ITERATIONS = 30
_PENALTY = 1.0
# What a handful of held-out rows may not overrule: both halves count, and share the say.
_USUAL_TRUST = np.array([0.7, 0.6])
_DOUBT = 3.0


def fit_ngrams(
    texts: Sequence[str], targets: np.ndarray, weights: np.ndarray, base: Ngrams
) -> Ngrams:
    """Logistic regression on n-grams scaled by their naive Bayes ratios (Wang and Manning, 2012).

    `targets` is (texts, labels). What is learned is added to `base`.
    """
    labels = targets.shape[1]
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
    offsets = base.evidence(texts)
    # Each weight in units of its own curvature, without which the search is slow.
    units = 1 / np.sqrt(_PENALTY + 0.05 * uses[:, None] * ratios**2)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        scales = flat.reshape(ratios.shape) * units
        logits = offsets + has.T @ np.float32(scales * ratios)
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
    joined, places = np.unique(np.append(base.hashes, hashes[kept]), return_inverse=True)
    sums = np.zeros((len(joined), labels), np.float32)
    np.add.at(sums, places, np.vstack([base.weights, fitted[kept]]))
    return Ngrams(joined, sums)


def fit_trust(logits: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The factors for the network's and the n-grams' logits, (2, rows, labels), that make their
    sum the best calibrated on held-out rows. This is temperature scaling (Guo et al., 2017).
    """

    def loss(trust: np.ndarray) -> float:
        logs = special.log_softmax(np.tensordot(trust, logits, 1), axis=1)
        doubt = _DOUBT * np.sum((trust - _USUAL_TRUST) ** 2)
        return float(doubt - np.sum(weights[:, None] * targets * logs))

    return np.asarray(optimize.minimize(loss, _USUAL_TRUST, bounds=[(0.05, 20), (0, 20)]).x)
