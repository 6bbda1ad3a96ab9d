"""What sets fine-tuning apart, for every task: the base's files, rehearsal, before and after."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Generic

import msgspec

from rnn_nlp.data.corpus import Example, joined
from rnn_nlp.errors import InputError
from rnn_nlp.messages import say
from rnn_nlp.runtime.folder import (
    GRAPH_FILE,
    REHEARSAL_FILE,
    Files,
    ModelFolder,
    Scores,
)
from rnn_nlp.runtime.predictor import Predictor
from rnn_nlp.training.cluster import Cluster
from rnn_nlp.training.options import Options
from rnn_nlp.training.recipe import Recipe

_INVENTED_BYTES = (100_000, 2_000_000)


def carried_examples(recipe: Recipe[Example], model: ModelFolder) -> list[Example]:
    """The sample that a ready model carries, and hands on to the models made from it."""
    if REHEARSAL_FILE not in model:
        return []
    return model.unpack(REHEARSAL_FILE, _list_type(recipe))


def _list_type(recipe: Recipe[Any]) -> Any:
    return list[recipe.example_type]  # type: ignore[name-defined]


class FineTuning(Generic[Example]):
    """A base model, the new examples, and the old ones that keep its skills alive."""

    def __init__(
        self,
        recipe: Recipe[Example],
        base: ModelFolder,
        new: Sequence[Example],
        old: Sequence[Example],
        options: Options,
    ) -> None:
        for name in recipe.fixed_by_base:
            if getattr(options, name) not in (None, base.manifest.settings.get(name)):
                cause = f"fine-tuning keeps the base model's {name}"
                raise InputError(cause, "Leave that option out, or use train")
        self._recipe, self._base, self._new, self._options = recipe, base, new, options
        self.before = recipe.predictor(base)
        # Both are needed later, and a fault in either should show now.
        base.weights()
        base.read(GRAPH_FILE)
        self._is_same_job = recipe.is_same_job(self.before, new)
        self.novelty = recipe.novelty(self.before, new)
        self._has_own_old = bool(old)
        old = (old or carried_examples(recipe, base)) if self._is_same_job else []
        self._old, self.old_held_out = recipe.split(old, 0.1, options.seed or 0)

    def rehearsal(self, cluster: Cluster) -> Sequence[Example]:
        """The user's earlier data, or else the base model's sample and what it makes up itself."""
        # A sample stands for a ready model, but not for what it has been taught since. Nor can
        # it keep a label that fills the new data from claiming all text of that kind.
        is_tuned = self._base.manifest.training.get("fine_tunings")
        is_enough = self._old and not is_tuned and self.novelty < 0.5
        if self._has_own_old or is_enough or not self._is_same_job:
            return self._old
        least, most = _INVENTED_BYTES
        size = self._recipe.size
        wanted = min(max(10 * size(self._new), int(self.novelty * size(self._old)), least), most)
        invented = self._recipe.invent(self.before, self._new, wanted, self._options.seed or 0)
        if cluster.size > 1:
            # Another processor's rounding would make up other examples.
            content = cluster.from_chief(msgspec.json.encode(invented))
            invented = msgspec.json.decode(content, type=_list_type(self._recipe))
        return joined(self._old, invented)

    def design(self, rehearsal: Sequence[Example]) -> tuple[dict[str, Any], Files]:
        """The base model's settings and files, with room for what the new examples bring."""
        # The options that shape the weights are the base's; others, like a window, may differ.
        given, base = dataclasses.asdict(self._options), self._base
        settings = {name: given.get(name) or old for name, old in base.manifest.settings.items()}
        changed, files = self._recipe.adapt(
            self.before, self._new, self._old or rehearsal, self._options
        )
        if REHEARSAL_FILE in base and self._is_same_job:
            files[REHEARSAL_FILE] = base.read(REHEARSAL_FILE)
        return settings | changed, files

    def compare(self, after: Predictor, new: Sequence[Example]) -> dict[str, Scores]:
        """Print and give both models' scores on held-out new data, and on old if there is any."""
        scores: dict[str, Scores] = {}
        for name, examples in (("new", new), ("old", self.old_held_out)):
            if examples:
                first, last = (self._recipe.assess(one, examples) for one in (self.before, after))
                scores |= {f"{name}_before": first, f"{name}_after": last}
                changes = (f"{key} {first.get(key, 0):g} -> {last[key]:g}" for key in last)
                say(f"Before and after, on {name} data: {', '.join(changes)}")
        return scores
