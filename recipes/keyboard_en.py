"""Rebuild the ready model `keyboard_en`. A stopped run goes on where it was.

python -m recipes.keyboard_en --data DIR --work DIR --out DIR
"""

import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import sentencex

import rnn_nlp
from recipes import corpora, publish
from recipes.corpora import lines
from rnn_nlp.runtime.folder import Credit, ModelFolder
from rnn_nlp.tasks.keyboard.predictor import Keyboard
from rnn_nlp.tasks.keyboard.recipe import RECIPE
from rnn_nlp.tasks.keyboard.settings import KeyboardOptions

SAMPLE_MESSAGES = 10_000
VALID_MESSAGES = 1000
PROMPTS = ["", "Let me know if ", "see you tom", "Please find the att", "I didnt", "Order a pizza"]
CREDITS = [
    *corpora.CREDITS,
    corpora.GOEMOTIONS,
    corpora.SYMSPELL,
    Credit("Misspellings", "codespell contributors, from Wikipedia", "CC BY-SA 3.0"),
    Credit("Offensive words (LDNOOBW)", "Shutterstock, 2012-2019", "CC BY 4.0"),
    Credit("Emoji names", "Unicode CLDR, through the emoji package", "Unicode License; BSD"),
]
# Tatoeba calls nearly everyone Tom or Mary.
_NAMES = {
    "Tom": ["John", "David", "Mike", "Chris", "Dad", "Alex", "Sam", "James", "Paul", "Ben"],
    "Mary": ["Sarah", "Anna", "Mom", "Lisa", "Kate", "Emma", "Maria", "Laura", "Jane", "Amy"],
}
_CONTRACTIONS = re.compile(
    r"(?i)\b(?:(?:do|does|did|is|was|are|were|has|have|had|could|would|should)n(?=t\b)"
    r"|(?:that|what|there)(?=s\b)|i(?=m\b|ve\b)|(?:you|they)(?=re\b|ve\b))"
)


def sources(data: Path, open_chat: int = 2) -> list[tuple[list[str], float]]:
    """Each source's messages, and how many times they are used.

    The largest sources are also the narrowest. Mail and open chat are scarce, and count more.
    """

    def chat(name: str) -> list[str]:
        return list(lines(data / f"chat/train-{name}.txt.gz"))

    rng = random.Random(0)

    def renamed(found: re.Match[str]) -> str:
        is_subject = found.start() == 0 and found[0] == "Tom" and rng.random() < 0.6
        return "He" if is_subject else rng.choice(_NAMES[found[0]])

    reddit = [text for text, _ in corpora.labelled(data / "goemotions/train.csv.gz")]
    articles = (
        s.strip() for p in corpora.wikitext_paragraphs(data) for s in sentencex.segment("en", p)
    )
    return [
        (chat("topical"), open_chat),
        (chat("selfdialogue"), 0.65),
        (chat("requests"), 0.3),
        ([re.sub(r"\b(Tom|Mary)\b", renamed, text) for text in chat("tatoeba")], 0.7),
        (chat("commonvoice"), 1),
        ([text for text in reddit if "[" not in text], 2),
        (list(corpora.web_sentences(data)), 2),
        (list(corpora.web_sentences(data, genre="email")), 2),
        (corpora.reviews(data), 2),
        ([text for text in articles if "<unk>" not in text], 0.6),
    ]


def misspellings(data: Path) -> dict[str, str]:
    """Those with one answer. Every tenth line is held out, whether counted from 0 or 1."""
    listed = lines(data / "words/misspellings.txt.gz")
    pairs = (line.split("->") for at, line in enumerate(listed, 1) if at % 10 > 1)
    return {wrong: right for wrong, right in pairs if right.isalpha()}


def messages(data: Path, open_chat: int, seed: int) -> tuple[list[str], list[str]]:
    """Messages that are set aside, and those to train on. Known typos are mended in both."""
    rng, real = random.Random(seed), corpora.word_counts(data)
    mends = {wrong: right for wrong, right in misspellings(data).items() if wrong not in real}

    def mended(text: str) -> str:
        text = re.sub(r"\b[a-z]{4,}\b(?!['’])", lambda word: mends.get(word[0], word[0]), text)
        return _CONTRACTIONS.sub(r"\g<0>'", " ".join(text.split()))

    uses: Counter[str] = Counter()
    for texts, times in sources(data, open_chat):
        for text in texts:
            if rng.random() < times:
                uses[mended(text)] += max(1, int(times))
    spared = rng.sample(
        [text for text in uses if uses[text] <= 2], SAMPLE_MESSAGES + VALID_MESSAGES
    )
    for text in spared:
        del uses[text]
    return spared, list(uses.elements())


def offensive(data: Path) -> Iterator[str]:
    """The list, its plurals, and the words that are built on its coarsest entries."""
    words = corpora.word_counts(data)
    for entry in lines(data / "words/offensive.txt.gz"):
        yield from (entry, f"{entry}s")
    texts = " ".join(text for found, _ in sources(data) for text in found).lower()
    coarse = re.compile(
        r"fuck|^(bull|dip|bat|horse)?shit|bitch|^cunt|^nigg[ae](?!rd)|^fagg|^whor[ei]"
    )
    yield from sorted(filter(coarse.search, {*words, *re.findall(r"[a-z]+", texts)}))


def main() -> None:
    arguments = publish.parse_arguments(__doc__, minutes=38)
    data, work = arguments.data, arguments.work
    spared, mixed = messages(data, open_chat=2, seed=0)
    if not publish.is_trained(work):
        counts = corpora.word_counts(data)
        # The list ends with entries that have a made-up count, some of them cut short.
        listed = [f"{word} {count}" for word, count in counts.items() if not word.endswith("'v")]
        files = {
            "train": mixed,
            "valid": spared[SAMPLE_MESSAGES:],
            "lexicon": listed,
            "blocklist": offensive(data),
        }
        for name, content in files.items():
            (work / f"{name}.txt").write_text("\n".join(content) + "\n", encoding="utf-8")
        rnn_nlp.train(
            "keyboard",
            work / "train.txt",
            valid=work / "valid.txt",
            lexicon=work / "lexicon.txt",
            blocklist=work / "blocklist.txt",
            out=work / "trained",
            minutes=arguments.minutes,
            width=192,
            layers=2,
            dropout=0.08,
            resume=True,
        )
    # A second, shorter run sees another draw of the sampled sources, and more open chat.
    unseen, valid = set(spared), [f"{text}\n" for text in spared[SAMPLE_MESSAGES:]]
    mixed = [f"{text}\n" for text in messages(data, open_chat=5, seed=1)[1] if text not in unseen]
    options = KeyboardOptions(
        minutes=arguments.minutes / 3,
        learning_rate=3e-3,
        dropout=0.02,
        batch_tokens=6144,
        rehearsal=0,
    )
    first = ModelFolder.open(work / "trained")
    publish.train_on(RECIPE, mixed, valid, options, work / "second", base=first)
    # The model never sees the sample that it carries, so the sample can measure forgetting.
    sample = [f"{text}\n" for text in spared[:SAMPLE_MESSAGES]]
    model = publish.as_ready_model(work / "second/trained", rehearsal=sample, credits=CREDITS)
    second = model.manifest.training
    model.manifest.training = first.manifest.training | {
        name: round(first.manifest.training[name] + second[name], 1)
        for name in ("epochs", "minutes")
    }
    model.manifest.scores = {"validation": model.manifest.scores["new_after"]}
    keyboard = Keyboard(model)
    for split in ("valid", "test"):
        texts = list(lines(data / f"chat/{split}.txt.gz"))
        model.manifest.scores[f"chat_{split}"] = keyboard.evaluate(texts)
    outputs = [(f"`{p}▏`", " · ".join(one.text for one in keyboard.suggest(p))) for p in PROMPTS]
    publish.write_with_card(model, Path(__file__).with_suffix(".md"), outputs, arguments.out)


if __name__ == "__main__":
    main()
