"""The teachers' own scores and speed. This needs the `teachers` extra.

python -m benchmarks.peers.teachers --data DIR --teacher WORK/teacher
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from seqeval.metrics import f1_score as entity_f1
from sklearn.metrics import f1_score

from recipes import teacher_ner, teacher_sentiment
from recipes.corpora import labelled
from rnn_nlp.data.tagged import read_tagged


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--teacher", required=True, help="what recipes.sentiment_en has tuned")
    arguments = parser.parse_args()
    data, teacher = arguments.data, teacher_sentiment.Teacher(arguments.teacher)
    labels = np.array(teacher_sentiment.LABELS)
    texts, right = zip(*labelled(data / "goemotions/test.csv.gz"), strict=True)
    found = labels[teacher.probabilities(texts).argmax(axis=1)]
    report = {"goemotions_macro_f1": f1_score(right, found, average="macro")}
    texts, right = zip(*labelled(data / "sst2/test.csv.gz"), strict=True)
    start = time.perf_counter()
    found = labels[::2][teacher.probabilities(texts)[:, ::2].argmax(axis=1)]
    report["sentences_per_second"] = len(texts) / (time.perf_counter() - start)
    report["sst2_accuracy"] = np.mean(found == right)
    test = read_tagged([str(data / "ewt_ner/test.conll.gz")], None, None).examples
    tags = teacher_ner.Teacher().tags([one.tokens for one in test])
    tags = [["O" if tag.endswith("MISC") else tag for tag in row] for row in tags]
    report["ewt_ner_f1"] = entity_f1([one.tags for one in test], tags)
    print(json.dumps({name: round(float(value), 4) for name, value in report.items()}))


if __name__ == "__main__":
    main()
