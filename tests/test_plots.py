import shutil
from pathlib import Path

import matplotlib
from matplotlib import font_manager

from rnn_nlp import plots

# In one of Matplotlib's own fonts, but not in the usual one.
RARE = "𝒜"


def draw(path, text):
    with plots.figure(path, (2, 1), [text]) as figure:
        figure.text(0.1, 0.5, text)
    return path.read_bytes()


def test_an_installed_font_fills_in_and_a_missing_one_is_reported(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    boxes = draw(tmp_path / "a.png", RARE)
    assert f"No installed font has {RARE}" in capsys.readouterr().err
    font = shutil.copy(
        Path(matplotlib.get_data_path(), "fonts/ttf/STIXGeneralItalic.ttf"), tmp_path
    )
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [font])
    assert draw(tmp_path / "a.png", RARE) != boxes
    assert capsys.readouterr().err == ""


def test_dollar_signs_are_no_formula(tmp_path):
    assert draw(tmp_path / "a.png", r"$\nope{$") != draw(tmp_path / "a.png", "")
