"""What users can set for a federated run."""

from dataclasses import dataclass
from pathlib import Path

from rnn_nlp.data.text import read_lines
from rnn_nlp.errors import InputError
from rnn_nlp.ports import is_loopback

ADDRESS = "127.0.0.1:8080"
_SHORTEST_TOKEN = 16


@dataclass(kw_only=True)
class Rounds:
    """How the server trains.

    Attributes:
        rounds: How many times the model goes to clients and is updated (default 60).
        per_round: How many clients a round asks at most (default 10).
        learning_rate: The highest rate of the server's optimizer (default 0.003).
        seed: Seeds the choice of clients, and their batches.
    """

    rounds: int = 60
    per_round: int = 10
    learning_rate: float = 3e-3
    seed: int = 0

    def __post_init__(self) -> None:
        if min(self.rounds, self.per_round) < 1 or not 0 < self.learning_rate < 1 or self.seed < 0:
            remedy = "Give rounds and clients from 1, a rate between 0 and 1, and a seed from 0"
            raise InputError("an option is out of range", remedy)


@dataclass(kw_only=True)
class Listening:
    """Where the server listens, and for whom.

    Attributes:
        address: HOST:PORT (default 127.0.0.1:8080). Past loopback, it needs TLS and --tokens.
        clients: How many clients to wait for before the first round (default 2).
        timeout: The seconds that a client has for a round (default 120).
        certificate: The server's TLS certificate, as PEM.
        key: Its private key, as PEM.
        tokens: A file of secrets, one on each line. A client must know one that is not in use.
    """

    address: str = ADDRESS
    clients: int = 2
    timeout: float = 120
    certificate: Path | None = None
    key: Path | None = None
    tokens: Path | None = None

    def __post_init__(self) -> None:
        if self.clients < 1 or not self.timeout > 0:
            raise InputError("an option is out of range", "Give clients and a timeout above 0")
        if bool(self.certificate) != bool(self.key):
            raise InputError("TLS needs two files", "Give both --certificate and --key")
        if not is_loopback(self.address) and not (self.certificate and self.tokens):
            remedy = "Give --certificate, --key and --tokens, or listen on 127.0.0.1"
            raise InputError(f"{self.address} would be open to anyone", remedy)


def read_tokens(path: Path) -> list[str]:
    tokens = [line.strip() for line in read_lines(path) if line.strip()]
    if not tokens or min(map(len, tokens)) < _SHORTEST_TOKEN:
        remedy = 'Make each with: python -c "import secrets; print(secrets.token_hex())"'
        raise InputError(f"a token needs at least {_SHORTEST_TOKEN} characters", remedy, path)
    return tokens
