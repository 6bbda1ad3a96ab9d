"""Rebuild the ready model `ner_en`. A stopped run goes on where it was.

python -m recipes.ner_en --data DIR --work DIR --out DIR
"""

import random
from pathlib import Path

from recipes import corpora, publish, taggers

SAMPLE_SENTENCES, VALID_SENTENCES = 4000, 1500


def main() -> None:
    arguments = publish.parse_arguments(__doc__, minutes=16)
    data, work = arguments.data, arguments.work
    if not (work / "taught.jsonl").exists():
        from recipes.teacher_ner import teach

        teach(data, work)
    examples = taggers.read(work / "taught.jsonl")
    random.Random(0).shuffle(examples)
    taggers.build(
        arguments,
        Path(__file__).with_suffix(".md"),
        train=examples[SAMPLE_SENTENCES:-VALID_SENTENCES],
        valid=examples[-VALID_SENTENCES:],
        # The model never sees the sample that it carries, so the sample can measure forgetting.
        sample=examples[:SAMPLE_SENTENCES],
        tests={name: taggers.read(data / f"ewt_ner/{name}.conll.gz") for name in ("valid", "test")},
        credits=[*corpora.CREDITS, corpora.GOEMOTIONS, corpora.NER_TEACHER],
        width=128,
        layers=2,
        vocab=36_000,
        dropout=0.15,
        adversary=0,
    )


if __name__ == "__main__":
    main()
