"""Rebuild the ready model `translate_en_de`. A stopped run goes on where it was.

python -m recipes.translate_en_de --data DIR --work DIR --out DIR
"""

import random
import re
from pathlib import Path

import rnn_nlp
from recipes import publish
from recipes.corpora import CREDITS
from rnn_nlp.data.corpus import hold_out
from rnn_nlp.data.pairs import Pair, read_pair_tables
from rnn_nlp.runtime.folder import Credit
from rnn_nlp.tasks.translation.dictionary import likely_translations
from rnn_nlp.tasks.translation.predictor import Translator
from rnn_nlp.tasks.translation.recipe import RECIPE

TEACHER = Credit("t5-small, the teacher", "Google; Raffel et al. 2020", "Apache-2.0")
CARD_SENTENCES = [
    "Where is the station?",
    "Could you send me the report by Friday?",
    "I have never seen such a beautiful garden.",
    "Mirela Okonjo lives in Tartu.",
    "Your order {id} will arrive in 3 days.",
    "The committee postponed its decision until the next meeting.",
    "The bridge was built in 1932 and is the longest in the country.",
    "Click Save to keep your changes.",
    "It's raining cats and dogs.",
    "The patient was given an anticoagulant to prevent thrombosis.",
    "Shares slumped after the chipmaker slashed its forecast.",
]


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
    arguments = publish.parse_arguments(__doc__, minutes=40)
    data, work = arguments.data, arguments.work
    if not (work / "taught.tsv").exists():
        from recipes.teacher_en_de import teach

        teach(data, work / "taught.partial")
        (work / "taught.partial").replace(work / "taught.tsv")
    pairs, sample = training_pairs(data, work / "taught.tsv")
    if not publish.is_trained(work):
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
            weight_decay=0.05,
            learning_rate=6e-3,
            resume=True,
        )
    model = publish.as_ready_model(work / "trained", rehearsal=sample, credits=[*CREDITS, TEACHER])
    translator = Translator(model)
    model.manifest.scores = {
        f"tatoeba_{split}": translator.evaluate(read(data / f"tatoeba_en_de/{split}.tsv.gz"))
        for split in ("valid", "test")
    }
    outputs = zip(CARD_SENTENCES, translator.translate(CARD_SENTENCES), strict=True)
    publish.write_with_card(model, Path(__file__).with_suffix(".md"), outputs, arguments.out)


if __name__ == "__main__":
    main()
