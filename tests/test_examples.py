import runpy
import sys

from matplotlib import image

from tests import toy


def run(name, argument, monkeypatch, capsys):
    """The figures that the example prints."""
    monkeypatch.setattr(sys, "argv", [name, str(argument)])
    runpy.run_path(str(toy.ROOT / "examples" / f"{name}.py"))
    lines = (line.split(": ") for line in capsys.readouterr().out.splitlines())
    return {name: float(value) for name, value in lines}


def test_the_sine_wave_is_predicted(tmp_path, monkeypatch, capsys):
    found = run("sine_wave", tmp_path / "a.png", monkeypatch, capsys)
    assert found["test error"] < 0.001
    assert 0.5 < found["spectral radius"] < 2
    assert image.imread(tmp_path / "a.png").std() > 0.05


def test_gates_add_where_elman_fails_and_clipping_tames_it(tmp_path, monkeypatch, capsys):
    found = run("long_memory", tmp_path / "a.png", monkeypatch, capsys)
    assert found["Elman"] > 0.12
    assert max(found["LSTM"], found["GRU"]) < 0.02
    assert found["without clipping"] > 10 * found["with clipping"]


def test_the_four_shapes_are_learned_and_exported(tmp_path, monkeypatch, capsys):
    found = run("four_shapes", tmp_path, monkeypatch, capsys)
    assert len(found) == len(list(tmp_path.glob("*.tflite"))) == 4
    assert min(found.values()) > 0.95
