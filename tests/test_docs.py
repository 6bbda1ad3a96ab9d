"""The documented examples run as they are written."""

import re
import shlex
import subprocess
import sys

import pytest

from tests import toy

PAGES = ("layers", "translate", "lm", "keyboard", "sentiment", "tagging")


def blocks(page, language):
    text = (toy.ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = blocks(page, "python")
    assert examples
    exec("\n".join(examples), {})


def test_the_tutorial_ends_with_an_export_that_writes_in_the_new_style(tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text(toy.verse(150, seed=0))
    monkeypatch.setenv("PYTHONPATH", str(toy.ROOT))
    for line in "".join(blocks("docs/tutorial.md", "sh")).splitlines():
        command = [sys.executable, *shlex.split(line)[1:]]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
    assert "star" in result.stdout
