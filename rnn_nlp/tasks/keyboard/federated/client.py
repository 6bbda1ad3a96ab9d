"""The client: it answers with a change to the weights and a count of tokens, and nothing else."""

import logging
from collections.abc import Sequence
from pathlib import Path

import grpc
import numpy as np
from flwr.client import Client, start_client
from flwr.common import (
    Code,
    FitIns,
    FitRes,
    GetPropertiesIns,
    GetPropertiesRes,
    Parameters,
    Status,
)

from rnn_nlp.errors import InputError
from rnn_nlp.messages import printable, say
from rnn_nlp.ports import answers, is_loopback
from rnn_nlp.tasks.keyboard.federated.learner import Learner, as_vector, identity
from rnn_nlp.tasks.keyboard.federated.options import read_tokens
from rnn_nlp.tasks.keyboard.privacy import learnable_runs

_OK = Status(Code.OK, "")
_SECONDS_TO_CONNECT = 60
# Room in a message for what is not weights.
ENVELOPE = 4096


def packed(vector: np.ndarray) -> Parameters:
    return Parameters([vector.astype("<f4", copy=False).tobytes()], "float32")


def unpacked(parameters: Parameters, size: int) -> np.ndarray | None:
    """Bare numbers, with no header to trust. None unless there are `size` finite ones."""
    if [len(tensor) for tensor in parameters.tensors] != [4 * size]:
        return None
    vector = np.frombuffer(parameters.tensors[0], "<f4")
    return vector if np.isfinite(vector).all() else None


class TextClient(Client):
    def __init__(
        self, learner: Learner, messages: Sequence[str], size: int, token: str = ""
    ) -> None:
        self._learner, self._size, self._token = learner, size, token
        runs = (run.strip() for message in messages for run in learnable_runs(message))
        self._messages = list(filter(None, runs))
        if not self._messages:
            raise InputError("a client's text is all numbers and addresses", "Give ordinary text")
        self.rounds = 0
        self.refusal: str | None = None

    def get_properties(self, ins: GetPropertiesIns) -> GetPropertiesRes:
        self.refusal = ins.config.get("refusal")
        return GetPropertiesRes(_OK, {"model": identity(self._learner.model), "token": self._token})

    def fit(self, ins: FitIns) -> FitRes:
        start = unpacked(ins.parameters, self._size)
        if start is None:
            raise InputError("the server sent unusable weights", "Check that it runs this model")
        change, tokens = self._learner.change(start, self._messages, int(ins.config["seed"]))
        self.rounds += 1
        return FitRes(_OK, packed(change), tokens, {})


def take_part(
    learner: Learner, messages: Sequence[str], address: str, ca: Path | None, token: Path | None
) -> None:
    """Serve rounds until the server ends the run."""
    if not ca and not is_loopback(address):
        raise InputError(f"anyone on the way to {address} could read the updates", "Give --ca")
    size = len(as_vector(learner.model.weights()))
    client = TextClient(learner, messages, size, read_tokens(token)[0] if token else "")
    authority = ca.read_bytes() if ca else None
    if not answers(address, _SECONDS_TO_CONNECT):
        raise InputError(f"no server answers at {address}", "Start it, or check --address")
    logging.getLogger("flwr").setLevel(logging.CRITICAL)
    try:
        start_client(
            server_address=address,
            client=client,
            root_certificates=authority,
            grpc_max_message_length=4 * size + ENVELOPE,
        )
    except (grpc.RpcError, StopIteration):
        cause = f"the connection to {address} failed after {client.rounds} rounds"
        raise InputError(cause, "Check the server and its --ca, and start again") from None
    if client.refusal:
        cause = f"the server refused this client: {printable(str(client.refusal))}"
        raise InputError(cause, "Check --model and --token")
    say(f"Took part in {client.rounds} rounds.")
