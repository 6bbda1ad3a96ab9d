"""The three ways to take part: as the server, as a client, or as everyone at once."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from flwr.common import FitIns, FitRes
from flwr.server import SimpleClientManager

from rnn_nlp.data.passages import TEXT_EXTENSIONS
from rnn_nlp.data.text import find_files
from rnn_nlp.errors import InputError
from rnn_nlp.messages import say
from rnn_nlp.runtime.folder import ModelFolder
from rnn_nlp.tasks.keyboard.federated.averaging import Averaging
from rnn_nlp.tasks.keyboard.federated.client import TextClient, take_part
from rnn_nlp.tasks.keyboard.federated.learner import Learner, identity
from rnn_nlp.tasks.keyboard.federated.options import Listening, Rounds
from rnn_nlp.tasks.keyboard.federated.server import listening
from rnn_nlp.tasks.keyboard.recipe import RECIPE
from rnn_nlp.training.options import Reading
from rnn_nlp.training.run_folder import claimed

_HELD_OUT_SHARE = 0.1


def serve(
    base: ModelFolder,
    out: Path,
    valid: Sequence[str],
    reading: Reading,
    rounds: Rounds,
    where: Listening,
) -> None:
    with claimed(out):
        held_out = _messages(valid, reading)
        averaging = Averaging(Learner(base), rounds)
        with listening(where, identity(base), len(averaging.vector)) as clients:
            while not clients.wait_for(where.clients, 60):
                say(f"{len(clients)} of {where.clients} clients are here.")
            averaging.train(clients, where.timeout, lambda: clients.wait_for(1, where.timeout))
        _write(averaging, held_out, out)


def join(
    base: ModelFolder,
    data: Sequence[str],
    reading: Reading,
    address: str,
    ca: Path | None,
    token: Path | None,
) -> None:
    messages = _messages(data, reading)
    take_part(Learner(base), messages, address, ca, token)


def simulate(
    base: ModelFolder,
    data: Sequence[str],
    out: Path,
    valid: Sequence[str],
    reading: Reading,
    rounds: Rounds,
    count: int | None,
) -> None:
    """Each file is a client's text; or all the text is cut into `count` runs of neighbours."""
    with claimed(out):
        texts, held_out = _clients_texts(data, reading, count), list(_messages(valid, reading))
        if not valid:
            splits = [RECIPE.split(text, _HELD_OUT_SHARE, rounds.seed) for text in texts]
            texts = [kept for kept, _ in splits]
            held_out = [*itertools.chain(*(held for _, held in splits))]
            held_out = held_out[:: len(held_out) // (3 * RECIPE.held_out[1]) + 1]
        say(f"Simulating {len(texts):,} clients with {sum(map(len, texts)):,} messages.")
        learner, clients = Learner(base), SimpleClientManager()
        averaging = Averaging(learner, rounds)
        for number, text in enumerate(texts):
            clients.register(_Nearby(str(number), TextClient(learner, text, len(averaging.vector))))
        averaging.train(clients, None, lambda: True)
        _write(averaging, held_out, out)


class _Nearby:
    """What Flower's server needs of a client, without a network in between."""

    def __init__(self, cid: str, client: TextClient) -> None:
        self.cid, self._client = cid, client

    def fit(self, ins: FitIns, **_: Any) -> FitRes:
        return self._client.fit(ins)

    def reconnect(self, *_: Any, **__: Any) -> None:
        """There is no connection to end."""


def _clients_texts(data: Sequence[str], reading: Reading, count: int | None) -> list[Sequence[str]]:
    if count is None:
        files = find_files(data, TEXT_EXTENSIONS)
        if len(files) < 2:
            raise InputError("there is one file", "Give one for each client, or --clients N")
        return [list(_messages([str(file)], reading)) for file in files]
    messages = _messages(data, reading)
    if not 1 <= count <= len(messages):
        raise InputError(f"clients is {count}", f"Give a number from 1 to {len(messages):,}")
    ends = (len(messages) * at // count for at in range(count + 1))
    return [messages[start:end] for start, end in itertools.pairwise(ends)]


def _messages(sources: Sequence[str], reading: Reading) -> Sequence[str]:
    return RECIPE.read(sources, reading).examples if sources else []


def _write(averaging: Averaging, held_out: Sequence[str], out: Path) -> None:
    averaging.model(held_out).write(out)
    say(f"Wrote {out}.")
