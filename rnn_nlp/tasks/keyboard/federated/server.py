"""The server's side of the network: where it listens, and whom it admits."""

import contextlib
import hmac
import threading
from collections.abc import Iterator, Sequence

from flwr.common import GetPropertiesIns, ReconnectIns
from flwr.server import SimpleClientManager
from flwr.server.client_proxy import ClientProxy
from flwr.server.superlink.fleet.grpc_bidi.grpc_bridge import GrpcBridgeClosed
from flwr.server.superlink.fleet.grpc_bidi.grpc_server import start_grpc_server

from rnn_nlp.errors import InputError
from rnn_nlp.messages import say
from rnn_nlp.tasks.keyboard.federated.client import ENVELOPE
from rnn_nlp.tasks.keyboard.federated.options import Listening, read_tokens

_SECONDS_TO_ANSWER = 10


class Admission(SimpleClientManager):
    """A client gets no weights until it has named the right model, and a token if any are set."""

    def __init__(self, model: str, tokens: Sequence[str]) -> None:
        super().__init__()
        self._model, self._tokens = model, tokens
        self._holders: dict[str, str] = {}

    def register(self, client: ClientProxy) -> bool:
        # Flower only starts to talk to a client once this has returned.
        threading.Thread(target=self._examine, args=(client,), daemon=True).start()
        return True

    def unregister(self, client: ClientProxy) -> None:
        with self._cv:
            # It may leave while it is examined, and must then not hold its token for good.
            client.properties["has_left"] = True
            super().unregister(client)

    def _examine(self, client: ClientProxy) -> None:
        with contextlib.suppress(GrpcBridgeClosed):
            told = client.get_properties(GetPropertiesIns({}), _SECONDS_TO_ANSWER, None).properties
            with self._cv:
                if client.properties.get("has_left"):
                    return
                refusal = self._refusal(str(told.get("model")), str(told.get("token")), client.cid)
                if not refusal:
                    super().register(client)
                    return
            say(f"Refused a client: {refusal}.")
            client.get_properties(GetPropertiesIns({"refusal": refusal}), _SECONDS_TO_ANSWER, None)
            client.reconnect(ReconnectIns(None), _SECONDS_TO_ANSWER, None)

    def _refusal(self, model: str, token: str, name: str) -> str | None:
        if self._tokens:
            if not any(hmac.compare_digest(token.encode(), one.encode()) for one in self._tokens):
                return "its token is unknown"
            if self._holders.get(token) in self.clients:
                return "its token is in use"
            self._holders[token] = name
        return None if model == self._model else "it has another base model"


@contextlib.contextmanager
def listening(where: Listening, model: str, size: int) -> Iterator[Admission]:
    """For clients of the model with this identity and this many weights."""
    clients = Admission(model, read_tokens(where.tokens) if where.tokens else [])
    certificates = None
    if where.certificate and where.key:
        certificate = where.certificate.read_bytes()
        certificates = (certificate, certificate, where.key.read_bytes())
    try:
        server = start_grpc_server(
            clients,
            where.address,
            max_message_length=4 * size + ENVELOPE,
            certificates=certificates,
        )
    except (SystemExit, RuntimeError):
        remedy = "Choose a free --address, and check any --certificate and --key"
        raise InputError(f"cannot listen at {where.address}", remedy) from None
    try:
        say(f"Listening at {server.bound_address}, for {where.clients} clients.")
        yield clients
    finally:
        server.stop(grace=1)
