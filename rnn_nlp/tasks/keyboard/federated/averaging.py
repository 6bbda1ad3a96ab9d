"""The server's side of training: average the clients' changes, and take that for a gradient."""

import logging
import random
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy
from flwr.common import FitIns, FitRes, Parameters
from flwr.server import ClientManager, Server
from flwr.server.strategy import FedAvg

from rnn_nlp.errors import InputError
from rnn_nlp.export.model import with_best_graph
from rnn_nlp.messages import say
from rnn_nlp.runtime.folder import WEIGHTS_FILE, ModelFolder
from rnn_nlp.tasks.keyboard.federated import learner as local
from rnn_nlp.tasks.keyboard.federated.client import packed, unpacked
from rnn_nlp.tasks.keyboard.federated.options import Rounds
from rnn_nlp.tasks.keyboard.recipe import RECIPE
from rnn_nlp.training.engine import Engine
from rnn_nlp.training.finetuning import carried_examples
from rnn_nlp.training.progress import CURVE_FILE

# The weight of the base model's public sample, for each unit of the clients' text.
_REHEARSAL = 0.5
_REPORTS = 10


class Averaging(FedAvg):
    """Federated averaging with a server optimizer (Reddi et al., 2021): that of every other run."""

    def __init__(self, learner: local.Learner, rounds: Rounds) -> None:
        super().__init__()
        self._learner, self._rounds, self._base = learner, rounds, learner.model
        self._public = carried_examples(RECIPE, self._base)
        self._rng = random.Random(rounds.seed)
        plan = msgspec.structs.replace(
            local.PLAN, learning_rate=rounds.learning_rate, adam_epsilon=1e-4
        )
        self._engine = Engine(
            RECIPE.trained_network(self._base), plan, local.example_batch(), 1, None
        )
        self._weights = self._engine.weights()
        self.vector = local.as_vector(self._weights)
        self.counts = dict.fromkeys(("rounds", "updates", "dropped_out", "rejected"), 0)

    def configure_fit(
        self, server_round: int, parameters: Parameters, client_manager: ClientManager
    ) -> list[tuple[Any, FitIns]]:
        clients, weights = list(client_manager.all().values()), packed(self.vector)
        chosen = self._rng.sample(clients, min(self._rounds.per_round, len(clients)))
        return [(one, FitIns(weights, {"seed": self._rng.getrandbits(31)})) for one in chosen]

    def aggregate_fit(
        self, server_round: int, results: list[tuple[Any, FitRes]], failures: list[Any]
    ) -> tuple[None, dict[str, Any]]:
        # They arrive in any order, and a sum of floats depends on it.
        ordered = sorted(results, key=lambda result: result[0].cid)
        updates = [update for _, result in ordered if (update := self._checked(result))]
        self.counts["dropped_out"] += len(failures)
        self.counts["rejected"] += len(results) - len(updates)
        if updates:
            self.counts["rounds"] += 1
            self.counts["updates"] += len(updates)
            self._step(updates, (server_round - 0.5) / self._rounds.rounds)
        return None, {}

    def train(
        self, clients: ClientManager, timeout: float | None, ready: Callable[[], bool]
    ) -> None:
        """Run the rounds, until Ctrl-C or until `ready` says that no client is left."""
        logging.getLogger("flwr").setLevel(logging.CRITICAL)
        server, total = Server(client_manager=clients, strategy=self), self._rounds.rounds
        try:
            for number in range(1, total + 1):
                if not ready():
                    say("Stopped early: no client is left.")
                    break
                server.fit_round(number, timeout)
                if number * _REPORTS // total > (number - 1) * _REPORTS // total:
                    counts = (f"{count} {name}" for name, count in [*self.counts.items()][1:])
                    say(f"Round {number} of {total}: {', '.join(counts).replace('_', ' ')}.")
        except KeyboardInterrupt:
            say("Stopped early: the model so far is kept.")
        server.disconnect_all_clients(timeout)

    def model(self, valid: Sequence[str]) -> ModelFolder:
        """The base model's vocabulary and lexicon, unchanged, with the new weights."""
        if not self.counts["rounds"]:
            raise InputError("no client sent a usable update", "See the clients' messages")
        base = self._base
        files = {k: v for k, v in base.read_all().items() if k not in ("README.md", CURVE_FILE)}
        files[WEIGHTS_FILE] = safetensors.numpy.save(self._weights)
        tunings = base.manifest.training.get("fine_tunings", 0) + 1
        training = {**self.counts, "parameters": len(self.vector), "fine_tunings": tunings}
        manifest = msgspec.structs.replace(
            base.manifest, training=training, scores={}, fingerprint=None
        )
        model = with_best_graph(RECIPE, ModelFolder(manifest, files), RECIPE.probes)
        if valid:
            before, after = (RECIPE.predictor(one).evaluate(valid) for one in (base, model))
            model.manifest.scores = {"new_before": before, "new_after": after}
            changes = (f"{name} {before[name]:g} -> {after[name]:g}" for name in after)
            say(f"Before and after: {', '.join(changes)}")
        return model

    def _checked(self, result: FitRes) -> tuple[np.ndarray, int] | None:
        change = unpacked(result.parameters, len(self.vector))
        if change is None or not 1 <= result.num_examples <= local.MOST_TOKENS:
            return None
        with np.errstate(over="ignore"):
            is_short = np.linalg.norm(change) <= local.LONGEST_CHANGE
        return (change, result.num_examples) if is_short else None

    def _step(self, updates: Sequence[tuple[np.ndarray, int]], progress: float) -> None:
        mean = sum(change * count for change, count in updates) / sum(n for _, n in updates)
        if self._public:
            own, _ = self._learner.change(self.vector, self._public, self._rng.getrandbits(31))
            mean = (mean + _REHEARSAL * own) / (1 + _REHEARSAL)
        gradient = local.as_weights(-np.asarray(mean, np.float32), self._weights)
        scale = local.STEPS * local.PLAN.learning_rate
        self._engine.apply([[gradient[name] for name in self._weights]], scale, progress)
        self._weights = self._engine.weights()
        self.vector = local.as_vector(self._weights)
