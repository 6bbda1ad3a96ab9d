"""The peers that are not neural: NBSVM, fastText, VADER, CRFsuite and SymSpell."""

import itertools
import random
import re
import tempfile
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Rows = Sequence[Sequence[Any]]
Labeller = Callable[[Sequence[str]], list[str]]


def _words(text: str) -> list[str]:
    return re.findall(r"[\u4e00-\u9fff]|\w+|\S", text.lower())


def nbsvm(rows: Rows) -> Labeller:
    """Logistic regression on words and pairs, scaled by their naive Bayes ratios."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression

    def grams(text: str) -> list[str]:
        words = _words(text)
        return words + [f"{a} {b}" for a, b in itertools.pairwise(words)]

    vectorizer = CountVectorizer(analyzer=grams, binary=True)
    has, labels = vectorizer.fit_transform([row[0] for row in rows]), np.array([r[1] for r in rows])
    p, q = (np.asarray(has[(labels == labels[0]) == side].sum(0)).ravel() + 1 for side in (1, 0))
    ratio = np.log(p / p.sum() / (q / q.sum()))
    model = LogisticRegression(solver="liblinear").fit(has.multiply(ratio), labels)
    return lambda texts: list(model.predict(vectorizer.transform(texts).multiply(ratio)))


def fast_text(rows: Rows) -> Labeller:
    import fasttext

    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        for text, label, *_ in random.Random(0).sample(list(rows), len(rows)):
            print(f"__label__{label}", *_words(text), file=file)
        file.flush()
        options = {"epoch": 10, "lr": 0.5, "wordNgrams": 2, "dim": 20, "thread": 2, "verbose": 0}
        model = fasttext.train_supervised(file.name, **options)
    return lambda texts: [
        best[0].removeprefix("__label__")
        for best in model.predict([" ".join(_words(text)) for text in texts])[0]
    ]


def vader(texts: Sequence[str]) -> list[str]:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    score = SentimentIntensityAnalyzer().polarity_scores
    return ["positive" if score(text)["compound"] > 0 else "negative" for text in texts]


def crfsuite(rows: Rows, *, many_tags: bool) -> Callable[[Sequence[str]], list[str]]:
    """With many tags it uses the averaged perceptron, since L-BFGS would take too long."""
    import pycrfsuite

    trainer = pycrfsuite.Trainer("ap" if many_tags else "lbfgs", verbose=False)
    for words, tags, *_ in rows:
        trainer.append(_crf_features(words), tags)
    trainer.set_params(
        {"max_iterations": 15} if many_tags else {"c1": 0.1, "c2": 0.1, "max_iterations": 100}
    )
    tagger = pycrfsuite.Tagger()
    with tempfile.NamedTemporaryFile() as file:
        trainer.train(file.name)
        tagger.open(file.name)
    return lambda words: tagger.tag(_crf_features(words))


def _crf_features(words: Sequence[str]) -> list[list[str]]:
    def shape(word: str) -> str:
        kinds = re.sub(r"\d", "0", re.sub("[a-z]", "a", re.sub("[A-Z]", "A", word)))
        return re.sub(r"(.)\1+", r"\1", kinds)

    views = {"w": [word.lower() for word in words], "s": list(map(shape, words))}
    return [
        [
            f"{step}{kind}={view[at + step]}"
            for step in range(-2, 3)
            if 0 <= at + step < len(words)
            for kind, view in views.items()
        ]
        + [f"p{word[:size]}" for size in (1, 2, 3, 4)]
        + [f"x{word[-size:]}" for size in (1, 2, 3, 4)]
        + ["bias"]
        for at, word in enumerate(views["w"])
    ]


def symspell() -> Callable[[str], str]:
    """The likeliest word within two edits, from its own English list."""
    from importlib.resources import files

    from symspellpy import SymSpell, Verbosity

    speller = SymSpell(max_dictionary_edit_distance=2)
    speller.load_dictionary(str(files("symspellpy") / "frequency_dictionary_en_82_765.txt"), 0, 1)
    return lambda word: speller.lookup(word, Verbosity.TOP, include_unknown=True)[0].term
