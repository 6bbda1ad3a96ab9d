"""Made-up languages that a small network learns in seconds, and ways to run the apps."""

import csv
import math
import os
import random
import socket
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]

NOUNS = {
    "cat": "miru", "dog": "vofa", "bird": "tiki", "fish": "blupo", "horse": "ihano",
    "child": "nenet", "baker": "panor", "queen": "regla", "sailor": "marum", "goat": "bekra",
}  # fmt: skip
VERBS = {"sees": "okat", "hears": "aurat", "finds": "trovat", "follows": "sekat", "feeds": "nutrat"}
ADJECTIVES = {"small": "pi", "old": "gamal", "red": "ruzo", "quiet": "shhe"}


def pairs(count, seed, nouns=NOUNS, verbs=VERBS):
    """The target puts adjectives after nouns, and the verb last."""
    rng = random.Random(seed)

    def phrase():
        noun, adjective = rng.choice(list(nouns)), rng.choice(list(ADJECTIVES))
        kind = rng.random()
        if kind < 0.1:
            number = rng.randrange(2, 500)
            return f"{number} {noun}", f"{nouns[noun]} {number}"
        if kind < 0.6:
            return f"the {adjective} {noun}", f"{nouns[noun]} {ADJECTIVES[adjective]}"
        return f"the {noun}", nouns[noun]

    made = []
    for _ in range(count):
        first, second, verb = phrase(), phrase(), rng.choice(list(verbs))
        source, target = f"{first[0]} {verb} {second[0]}.", f"{first[1]} {second[1]} {verbs[verb]}."
        made.append((source.capitalize(), target.capitalize()))
    return made


def unseen_pairs(count):
    seen = set(pairs(2500, seed=0))
    return [pair for pair in dict.fromkeys(pairs(5 * count, seed=1)) if pair not in seen][:count]


VERSE_BITS = math.log2(len(NOUNS) * len(VERBS) * len(ADJECTIVES))


def verse(count, seed, nouns=tuple(NOUNS)):
    """Couplets with three free choices each. The second line repeats the first one's noun."""
    rng = random.Random(seed)
    choices = (
        [rng.choice(list(words)) for words in (nouns, VERBS, ADJECTIVES)] for _ in range(count)
    )
    return "".join(f"The {n} {v} a {a} star,\n    and the {n} sleeps.\n" for n, v, a in choices)


def write_pairs(path, rows):
    path.write_text("".join(f"{source}\t{target}\n" for source, target in rows), encoding="utf-8")
    return path


def command(name, *arguments):
    return [sys.executable, "-m", f"apps.{name}", *map(str, arguments)]


def app(name, *arguments, stdin="", env=None, cwd=ROOT):
    """Run an app in a process of its own."""
    return subprocess.run(
        command(name, *arguments),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env={**os.environ, "PYTHONPATH": str(ROOT), **(env or {})},
        timeout=600,
        check=False,
    )


def start(name, *arguments, env=None):
    """Start an app in a process of its own, with its messages in a pipe."""
    env = {**os.environ, "PYTHONPATH": str(ROOT), **(env or {})}
    return subprocess.Popen(command(name, *arguments), stderr=subprocess.PIPE, text=True, env=env)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def write_data(task, folder):
    """A little training data for any task."""
    if task == "translate":
        return write_pairs(folder / "data.tsv", pairs(300, seed=0))
    if task == "sentiment":
        return write_csv(folder / "data.csv", opinions(300, seed=0))
    if task == "tag":
        return write_conll(folder / "data.conll", trips(200, seed=0))
    (folder / "data.txt").write_text(verse(400, seed=0))
    return folder / "data.txt"


OPINIONS = {
    "pos": ["lovely", "sturdy", "tasty", "quick"],
    "neg": ["awful", "flimsy", "stale", "slow"],
}


def opinions(count, seed, mixed=0.0):
    """`not` turns the word after it round, and only that one: a count of words cannot tell."""
    rng, rows = random.Random(seed), []

    def clause(label):
        is_turned = rng.random() < 0.4
        word = rng.choice(OPINIONS["pos" if (label == "pos") != is_turned else "neg"])
        filler = rng.choice(["", "so very ", "all that very "])
        return f"the {rng.choice(list(NOUNS))} is {'not ' * is_turned}{filler}{word}"

    for _ in range(count):
        label = "mixed" if rng.random() < mixed else rng.choice(list(OPINIONS))
        first, second = rng.sample(list(OPINIONS), 2)
        text = f"{clause(first)} yet {clause(second)}" if label == "mixed" else clause(label)
        rows.append((f"{rng.choice(list(ADJECTIVES))} news {rng.randrange(9)}: {text}", label))
    return rows


def write_csv(path, rows, header=("text", "label"), **dialect):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, **dialect).writerows([header, *rows] if header else rows)
    return path


def trips(count, seed, dishes=False):
    """Made-up names, so only its neighbours tell a person from a place. Gives tokens and tags.

    With `dishes`, those are marked, and the names are not.
    """
    rng, rows = random.Random(seed), []

    def name(kind):
        words = ["".join(rng.choices("aeioukmnrst", k=5)).title() for _ in range(rng.randint(1, 2))]
        return [
            (w, "O" if dishes else f"{'I' if at else 'B'}-{kind}") for at, w in enumerate(words)
        ]

    def plain(text):
        return [(word, "O") for word in text.split()]

    for _ in range(count):
        person, place = name("PER"), name("LOC")
        pairs = rng.choice(
            [
                person + plain("went to") + place,
                plain("In") + place + plain("we met") + person,
                plain("The well-known") + person + plain("did n't leave") + place,
            ]
        )
        if dishes:
            dish = rng.choice([["soup"], ["plum", "pie"], ["rice"], ["fish", "stew"]])
            pairs += plain("for") + [(w, f"{'I' if at else 'B'}-DISH") for at, w in enumerate(dish)]
        rows.append(tuple(map(list, zip(*pairs, (".", "O"), strict=True))))
    return rows


def write_conll(path, rows):
    blocks = ("".join(map("{}\t{}\n".format, tokens, tags)) for tokens, tags in rows)
    path.write_text("\n".join(blocks), encoding="utf-8")
    return path
