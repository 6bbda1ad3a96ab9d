"""The documented examples run as they are written."""

import importlib
import json
import re
import shlex
import shutil
import subprocess
import sys

import openpyxl
import pytest

from apps.launcher import APPS
from rnn_nlp.cli.command import run
from tests import toy

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in toy.ROOT.glob("docs/*.md"))]


def blocks(page, language):
    text = (toy.ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text(toy.verse(150, seed=0))
    exec("\n".join(blocks(page, "python")), {})


def commands(page):
    """Each command's app and arguments, without what a shell would do around it."""
    found = re.findall(r"python -m apps\.(\w+)([^&\n]*)", "".join(blocks(page, "sh")))
    return [(name, shlex.split(rest, comments=True)) for name, rest in found]


def app_of(name):
    return importlib.import_module(f"apps.{name}").app


def write_samples(folder):
    """The files that the manual names."""
    text, opinions = toy.verse(60, seed=0), toy.opinions(60, seed=0)
    for name in ("my_writing", "my_notes", "people"):
        (folder / name).mkdir()
    names = "letter candidates test spanish messages news notes my_writing/a my_notes/a people/a"
    for name in [*names.split(), "people/b"]:
        (folder / f"{name}.txt").write_text(text)
    (folder / "words.txt").write_text("star 9\nmoon\n")
    (folder / "rude.txt").write_text("goat\n")
    for name in ("pairs", "my_pairs", "test"):
        toy.write_pairs(folder / f"{name}.tsv", toy.pairs(40, seed=0))
    for name, label in (("reviews", "label"), ("test", "label"), ("tickets", "team")):
        toy.write_csv(folder / f"{name}.csv", opinions, ("text", label))
    workbook = openpyxl.Workbook()
    for row in [("Review", "Stars"), *opinions]:
        workbook.active.append(row)
    workbook.save(folder / "reviews.xlsx")
    for name in ("train", "dev", "test"):
        toy.write_conll(folder / f"{name}.conll", toy.trips(40, seed=0))
    dishes = ({"tokens": a, "tags": b} for a, b in toy.trips(40, seed=0, dishes=True))
    (folder / "dishes.jsonl").write_text("\n".join(map(json.dumps, dishes)))


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p) and "tutorial" not in p])
def test_the_commands_run(page, tmp_path, monkeypatch, capsys):
    """With the smallest budget. What waits for a person or another process is only parsed."""
    monkeypatch.chdir(tmp_path)
    write_samples(tmp_path)
    for name, arguments in commands(page):
        app_of(name).parse_args(arguments, exit_on_error=False)
        if name == "demo" or not arguments or {"server", "client"} & set(arguments):
            continue
        if "--out" in arguments:
            shutil.rmtree(arguments[arguments.index("--out") + 1], ignore_errors=True)
        if arguments[0] in ("train", "finetune"):
            budget = arguments.index("--minutes") if "--minutes" in arguments else len(arguments)
            arguments[budget : budget + 2] = ["--epochs", "1"]
        if "simulate" in arguments:
            arguments += ["--rounds", "1"]
        assert run(app_of(name), arguments) == 0, capsys.readouterr().err


@pytest.mark.parametrize("name", APPS)
def test_every_help_shows_an_example_that_parses(name, capsys):
    def verbs(app, path):
        yield path
        for verb in app:
            if not verb.startswith("-"):
                yield from verbs(app[verb], [*path, verb])

    for path in verbs(app := app_of(name), []):
        assert run(app, [*path, "--help"]) == 0
        assert f"Example: python -m apps.{name}" in " ".join(capsys.readouterr().out.split()), path
        example = re.search(r"`python -m apps\.\w+ (.*)`", app.parse_commands(path)[1][-1].help)
        app.parse_args(shlex.split(example[1]), exit_on_error=False)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    text = (toy.ROOT / page).read_text(encoding="utf-8")
    for target in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]+)', text):
        assert ((toy.ROOT / page).parent / target).exists(), target


def test_the_tutorial_ends_with_an_export_that_writes_in_the_new_style(tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text(toy.verse(150, seed=0))
    monkeypatch.setenv("PYTHONPATH", str(toy.ROOT))
    for line in "".join(blocks("docs/tutorial.md", "sh")).splitlines():
        command = [sys.executable, *shlex.split(line)[1:]]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
    assert "star" in result.stdout
