import os
import threading

import pytest
from hypothesis import settings

from rnn_nlp import machine
from rnn_nlp.cli.command import run

os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
machine.start_keras()

from tests import toy  # noqa: E402


@pytest.fixture(scope="session")
def toy_data(tmp_path_factory):
    return toy.write_pairs(tmp_path_factory.mktemp("data") / "pairs.tsv", toy.pairs(2500, seed=0))


@pytest.fixture(scope="session")
def toy_model(toy_data, tmp_path_factory):
    """A translator that has really learned the toy language."""
    import rnn_nlp

    out = tmp_path_factory.mktemp("models") / "toy"
    rnn_nlp.train("translate", toy_data, out=out, epochs=9, width=64, layers=2)
    return out


@pytest.fixture
def call(request, capsys):
    """Runs the test module's `app` in this process. Gives its status, output and messages."""

    def call(*arguments):
        status = run(request.module.app, list(map(str, arguments)))
        return status, *capsys.readouterr()

    return call


@pytest.fixture(scope="session")
def toy_classifier(tmp_path_factory):
    import rnn_nlp

    folder = tmp_path_factory.mktemp("classifier")
    data = toy.write_csv(folder / "rows.csv", sorted(toy.opinions(1200, 0), key=lambda row: row[1]))
    rnn_nlp.train("sentiment", data, out=folder / "model", epochs=16, dropout=0.05)
    return folder / "model"


@pytest.fixture(scope="session")
def toy_tagger(tmp_path_factory):
    import rnn_nlp

    folder = tmp_path_factory.mktemp("tagger")
    data = toy.write_conll(folder / "trips.conll", toy.trips(600, seed=0))
    rnn_nlp.train("tag", data, out=folder / "model", epochs=8, width=32, layers=2)
    return folder / "model"


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """Named keyboard profiles must not touch the real ones."""
    import platformdirs

    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("XDG_DATA_HOME", str(home))
    monkeypatch.setattr(platformdirs, "user_data_path", lambda name: home / name)
    return home


@pytest.fixture
def start():
    """`toy.start`, but no process outlives the test, or hangs it for good."""
    processes = []

    def start(*arguments, **options):
        processes.append(toy.start(*arguments, **options))
        return processes[-1]

    def end():
        for process in processes:
            process.kill()

    (watch := threading.Timer(400, end)).start()
    yield start
    watch.cancel()
    end()
