"""Train a keyboard on text that never leaves its clients.

Example: `python -m apps.keyboard federate simulate one_file_per_person/ --out my_keyboard`
"""

from pathlib import Path
from types import ModuleType
from typing import Annotated

from cyclopts import App

from rnn_nlp import api, machine
from rnn_nlp.cli.command import Json, show
from rnn_nlp.cli.verbs import FLAT, Data, Model
from rnn_nlp.errors import needing_extra
from rnn_nlp.runtime.folder import ModelFolder
from rnn_nlp.tasks.keyboard.federated.options import ADDRESS, Listening, Rounds
from rnn_nlp.tasks.keyboard.predictor import Keyboard
from rnn_nlp.training.options import Reading

app = App(name="federate", help=__doc__, version_flags=())

Training = Annotated[Rounds | None, FLAT]
Files = Annotated[Reading | None, FLAT]


@app.command
def server(
    *,
    out: Path,
    model: Model = None,
    valid: list[str] | None = None,
    reading: Files = None,
    rounds: Training = None,
    where: Annotated[Listening | None, FLAT] = None,
    as_json: Json = False,
) -> None:
    """Send the model to clients, average their updates, and export the result.

    Example: `python -m apps.keyboard federate server --out my_keyboard --clients 3`

    Args:
        out: A new folder for the model.
        valid: Text of the server's own, to score before and after.
    """
    base, options = _base(model), (reading or Reading(), rounds or Rounds(), where or Listening())
    _runs().serve(base, out, valid or [], *options)
    if as_json:
        show(api.load(out).info(), as_json)


@app.command
def client(
    data: Data,
    /,
    *,
    model: Model = None,
    reading: Files = None,
    address: str = ADDRESS,
    ca: Path | None = None,
    token: Path | None = None,
) -> None:
    """Train on your own text for a server, and send it only changes to the weights.

    Example: `python -m apps.keyboard federate client my_messages.txt`

    Args:
        address: The server's HOST:PORT (default 127.0.0.1:8080).
        ca: The certificate that vouches for the server, as PEM. Needed past loopback.
        token: A file that holds your secret for this server.
    """
    base = _base(model)
    _runs().join(base, data, reading or Reading(), address, ca, token)


@app.command
def simulate(
    data: Data,
    /,
    *,
    out: Path,
    model: Model = None,
    valid: list[str] | None = None,
    clients: int | None = None,
    reading: Files = None,
    rounds: Training = None,
    as_json: Json = False,
) -> None:
    """Run the server and the clients in one process, with a client for each file.

    Example: `python -m apps.keyboard federate simulate chat.txt --clients 100 --out my_keyboard`

    Args:
        out: A new folder for the model.
        valid: Text to score before and after. Without it, a tenth of each client's is held out.
        clients: Cut the text into this many stretches, in place of one for each file.
    """
    base = _base(model)
    _runs().simulate(
        base, data, out, valid or [], reading or Reading(), rounds or Rounds(), clients
    )
    if as_json:
        show(api.load(out).info(), as_json)


def _base(model: str | None) -> ModelFolder:
    return ModelFolder.open(model or Keyboard.ready_model, Keyboard.task)


def _runs() -> ModuleType:
    machine.start_keras()
    with needing_extra("federated"):
        from rnn_nlp.tasks.keyboard.federated import runs
    return runs
