import os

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
    rnn_nlp.train("translate", toy_data, out=out, epochs=6, width=64, layers=2)
    return out


@pytest.fixture
def call(request, capsys):
    """Runs the test module's `app` in this process. Gives its status, output and messages."""

    def call(*arguments):
        status = run(request.module.app, list(map(str, arguments)))
        return status, *capsys.readouterr()

    return call
