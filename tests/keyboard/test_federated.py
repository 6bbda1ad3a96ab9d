import datetime
import ipaddress
import json
import random

import numpy as np
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import rnn_nlp
from apps.keyboard import app  # noqa: F401 (for the fixture `call`)
from rnn_nlp.runtime.folder import ModelFolder
from rnn_nlp.tasks.keyboard.federated import client, runs
from rnn_nlp.tasks.keyboard.federated.averaging import Averaging
from rnn_nlp.tasks.keyboard.federated.learner import Learner
from rnn_nlp.tasks.keyboard.federated.options import Rounds
from rnn_nlp.tasks.keyboard.federated.server import Admission
from tests import toy

BASE = toy.ROOT / "tests/golden/keyboard_v1"
FAST = ("--model", BASE, "--rounds", 40, "--learning-rate", 0.03)
HABITS = {"cat": "fish", "dog": "horse", "bird": "queen"}


def messages(noun):
    """Known words in an order that the base model has not seen, and a word that it lacks."""
    rng = random.Random(0)
    adjectives = list(toy.ADJECTIVES)
    lines = [
        f"The {noun} {HABITS[noun]} {' '.join(rng.choices(adjectives, k=3))}" for _ in range(99)
    ]
    return [*lines, *["glimmet"] * 9]


@pytest.fixture
def texts(tmp_path):
    (folder := tmp_path / "people").mkdir()
    for noun in HABITS:
        (folder / f"{noun}.txt").write_text("\n".join(messages(noun)))
    return sorted(folder.iterdir())


def habits_known(model):
    keyboard = rnn_nlp.load(model)
    return [keyboard.suggest(f"The {noun} ")[0].text == word for noun, word in HABITS.items()]


def write_certificate(folder):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    day, now = datetime.timedelta(1), datetime.datetime.now(datetime.UTC)
    host = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed, pem = (
        builder.add_extension(host, False).sign(key, hashes.SHA256()),
        serialization.Encoding.PEM,
    )
    (folder / "server.pem").write_bytes(signed.public_bytes(pem))
    plain = (serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "server.key").write_bytes(key.private_bytes(pem, *plain))
    return folder / "server.pem", folder / "server.key"


def test_a_server_trains_with_three_clients_turns_one_away_and_outlives_another(
    start, texts, tmp_path
):
    certificate, key = write_certificate(tmp_path)
    secrets = [f"a long enough secret {number}" for number in range(4)]
    (tmp_path / "tokens").write_text("\n".join(secrets[:3]))
    where, out = ("--address", f"127.0.0.1:{toy.free_port()}"), tmp_path / "out"
    guards = ("--certificate", certificate, "--key", key, "--tokens", tmp_path / "tokens")
    server = start(
        "keyboard", "federate", "server", "--out", out, "--clients", 3, *where, *guards, *FAST
    )

    def join(number):
        (token := tmp_path / f"token{number}").write_text(secrets[number])
        flags = ("--model", BASE, "--ca", certificate, "--token", token)
        return start("keyboard", "federate", "client", texts[number % 3], *where, *flags)

    stranger, *clients = map(join, (3, 0, 1))
    assert "its token is unknown" in stranger.stderr.read()
    assert stranger.wait() == 2
    clients.append(join(2))
    assert any(line.startswith("Round 28") for line in server.stderr)
    clients[2].kill()
    assert [process.wait() for process in (server, *clients[:2])] == [0, 0, 0]
    assert "40 rounds" in clients[0].stderr.read()
    assert 3 * 28 <= rnn_nlp.load(out).manifest.training["updates"] < 3 * 40
    assert not any(habits_known(BASE))
    assert all(habits_known(out)[:2])


def test_a_simulation_learns_every_client_and_no_private_word(call, texts, tmp_path):
    out = tmp_path / "out"
    status, printed, _ = call(
        "federate", "simulate", texts[0].parent, "--out", out, *FAST, "--json"
    )
    scores = json.loads(printed)["scores"]
    assert status == 0
    assert scores["new_after"]["top3"] > scores["new_before"]["top3"] + 0.3
    assert all(habits_known(out))
    for name in ("vocabulary.txt", "lexicon.json.gz"):
        assert (out / name).read_bytes() == (BASE / name).read_bytes()
    assert "glimmet" not in [one.text for one in rnn_nlp.load(out).suggest("gli")]


class Faulty(client.TextClient):
    def fit(self, ins):
        result = super().fit(ins)
        change, result.num_examples = self.fault(client.unpacked(result.parameters, self._size))
        result.parameters = client.packed(change)
        return result


def test_dropouts_and_bad_updates_change_nothing():
    learner = Learner(ModelFolder.open(BASE))
    faults = [
        lambda change: (change * np.nan, 9),
        lambda change: (change * 100, 9),
        lambda change: (change * 1e38, 9),
        lambda change: (np.append(change, change), 9),
        lambda change: (change, 10**9),
        lambda change: (change, -1),
        lambda change: 1 / 0,
    ]
    results = []
    for used in ([], faults):
        averaging = Averaging(learner, Rounds(rounds=2))
        averaging._rng.getrandbits = lambda _: 0
        clients, size = runs.SimpleClientManager(), len(averaging.vector)
        clients.register(runs._Nearby("honest", client.TextClient(learner, messages("cat"), size)))
        for number, fault in enumerate(used):
            (faulty := Faulty(learner, messages("dog"), size)).fault = fault
            clients.register(runs._Nearby(str(number), faulty))
        averaging.train(clients, None, lambda: True)
        results.append(averaging.vector)
    assert averaging.counts == {"rounds": 2, "updates": 2, "dropped_out": 2, "rejected": 12}
    np.testing.assert_array_equal(*results)


def test_another_model_or_a_token_in_use_is_not_admitted():
    admission = Admission("ours", ["secret"])
    assert "another base model" in admission._refusal("theirs", "secret", "a")
    assert admission._refusal("ours", "secret", "b") is None
    admission.clients["b"] = object()
    assert "in use" in admission._refusal("ours", "secret", "c")


def test_past_loopback_it_insists_on_tls_and_tokens(call, texts, tmp_path):
    # An address that is set aside for examples. Both are refused before any socket is opened.
    far = ("--address", "192.0.2.1:8080", "--model", BASE)
    status, _, message = call("federate", "server", "--out", tmp_path / "out", *far)
    assert (status, "open to anyone" in message) == (2, True)
    status, _, message = call("federate", "client", texts[0], *far)
    assert (status, "--ca" in message) == (2, True)
