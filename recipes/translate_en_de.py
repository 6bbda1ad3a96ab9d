"""Rebuild the ready model `translate_en_de`. A stopped run goes on where it was.

python -m recipes.translate_en_de --data DIR --work DIR --out DIR
"""

import argparse
import random
import re
from pathlib import Path

import rnn_nlp
from recipes.publish import as_ready_model
from rnn_nlp.data.corpus import hold_out
from rnn_nlp.data.pairs import Pair, read_pair_tables
from rnn_nlp.runtime.folder import MANIFEST_FILE, Credit, ModelFolder
from rnn_nlp.tasks.translation.dictionary import likely_translations
from rnn_nlp.tasks.translation.predictor import Translator
from rnn_nlp.tasks.translation.recipe import RECIPE

LICENCE = "CC BY-SA 4.0"
CREDITS = [
    Credit("Tatoeba sentences and translations", "Tatoeba contributors", "CC BY 2.0 FR"),
    Credit(
        "Common Voice sentences", "Mozilla Common Voice contributors; Ardila et al. 2020", "CC0"
    ),
    Credit("WikiText-2", "Wikipedia contributors; Merity et al. 2016", "CC BY-SA"),
    Credit("UD English EWT", "Silveira et al. 2014", "CC BY-SA 4.0"),
    Credit("DynaSent", "Potts et al. 2020", "CC BY 4.0"),
    Credit("Topical-Chat", "Amazon; Gopalakrishnan et al. 2019", "CDLA-Sharing 1.0"),
    Credit("Self-dialogue Corpus", "Krause, Fainberg et al. 2017", "BSD-3-Clause"),
    Credit("Schema-Guided Dialogue", "Rastogi et al. 2019", "CC BY-SA 4.0"),
    Credit("t5-small, the teacher", "Google; Raffel et al. 2020", "Apache-2.0"),
]

# The template of the model card, and the sentences whose translations it shows.
CARD = Path(__file__).with_suffix(".md")
CARD_SENTENCES = Path(__file__).with_suffix(".txt")


def read(path: Path) -> list[Pair]:
    return list(read_pair_tables([str(path)], None).examples)


def as_typed(pair: Pair, rng: random.Random) -> Pair:
    """People often leave out the full stop, and capitals."""
    english, german = pair
    if rng.random() < 0.6 and english[-1] == german[-1] == ".":
        english, german = english[:-1], german[:-1]
    elif rng.random() < 0.5:
        english = english.removesuffix("?")
    return english.lower() if rng.random() < 0.5 else english, german


def is_worth_learning(pair: Pair) -> bool:
    """False where the teacher left a word untranslated, or says "Sie" in everyday talk."""
    english, german = (set(re.findall(r"\w+", text)) for text in pair)
    untranslated = any(len(word) > 4 and word.islower() for word in english & german)
    return not untranslated and not (len(english) < 12 and english & {"you", "You", "your", "Your"})


def training_pairs(data: Path, taught: Path) -> tuple[list[Pair], list[Pair]]:
    """The pairs to train on, and others, unseen, for the model to carry for rehearsal."""
    rng = random.Random(0)
    tatoeba = read(data / "tatoeba_en_de/train.tsv.gz")
    # Only Tatoeba's sentences go into the sample, so one licence covers it.
    human, sample = hold_out(tatoeba, RECIPE.key, share=1, most=2000, seed=0)
    # No corpus has single words, yet people look them up.
    words = list(likely_translations(human).items())
    # People's translations count twice, since they are much better than the teacher's.
    pairs = [*human, *words, *words]
    pairs += [as_typed(pair, rng) if rng.random() < 0.15 else pair for pair in human]
    labelled = filter(is_worth_learning, read(taught))
    pairs += [as_typed(pair, rng) if rng.random() < 0.05 else pair for pair in labelled]
    return pairs, rng.sample(list(sample), len(sample))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--work", type=Path, required=True, help="a folder for files in between")
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the model")
    parser.add_argument("--minutes", type=float, default=40)
    arguments = parser.parse_args()
    data, work = arguments.data, arguments.work
    work.mkdir(parents=True, exist_ok=True)
    if not (work / "taught.tsv").exists():
        from recipes.teacher_en_de import teach

        teach(data, work / "taught.partial")
        (work / "taught.partial").replace(work / "taught.tsv")
    pairs, sample = training_pairs(data, work / "taught.tsv")
    if not (work / "trained" / MANIFEST_FILE).exists():
        lines = "".join(f"{english}\t{german}\n" for english, german in pairs)
        (work / "pairs.tsv").write_text(lines, encoding="utf-8")
        rnn_nlp.train(
            "translate",
            work / "pairs.tsv",
            valid=data / "tatoeba_en_de/valid.tsv.gz",
            out=work / "trained",
            minutes=arguments.minutes,
            width=256,
            layers=2,
            vocab=8000,
            dropout=0.05,
            learning_rate=6e-3,
            resume=True,
        )
    model = as_ready_model(work / "trained", rehearsal=sample, licence=LICENCE, credits=CREDITS)
    translator = Translator(model)
    model.manifest.scores = {
        f"tatoeba_{split}": translator.evaluate(read(data / f"tatoeba_en_de/{split}.tsv.gz"))
        for split in ("valid", "test")
    }
    sentences = CARD_SENTENCES.read_text(encoding="utf-8").splitlines()
    outputs = zip(sentences, translator.translate(sentences), strict=True)
    card = CARD.read_text(encoding="utf-8").format(
        outputs="\n".join(f"| {english} | {german} |" for english, german in outputs),
        credits="\n".join(f"| {c.name} | {c.source} | {c.licence} |" for c in CREDITS),
        **model.manifest.scores,
        **model.manifest.training,
    )
    ModelFolder(model.manifest, {**model.read_all(), "README.md": card.encode()}).write(
        arguments.out
    )


if __name__ == "__main__":
    main()
