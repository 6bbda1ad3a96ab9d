import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnn_nlp.data.batching import batches_of_few_shapes
from rnn_nlp.data.corpus import hold_out
from rnn_nlp.data.tokenizer import END
from rnn_nlp.runtime.folder import ModelFolder
from rnn_nlp.tasks.translation.recipe import RECIPE
from rnn_nlp.training.plan import Plan


@pytest.mark.parametrize("stretch", [1, 3])
def test_pairs_come_whole_in_few_shapes_with_little_padding(stretch):
    model = ModelFolder.open("translate_en_de")
    rng = np.random.default_rng(0)
    pairs = [
        ("go " * n, "ja " * (stretch * n + rng.integers(3))) for n in rng.integers(6, 40, 3000)
    ]
    plan = Plan(
        seconds=None, epochs=1, batch_tokens=2048, learning_rate=1, weight_decay=0, dropout=0
    )
    batches = list(RECIPE.feed(model, pairs, plan, False).batches(np.arange(len(pairs)), rng))
    assert sum(len(batch["source"]) for batch in batches) == len(pairs)
    assert len({(batch["source"].shape, batch["target"].shape) for batch in batches}) <= 16
    for side in ("source", "target"):
        ids = np.concatenate([batch[side].ravel() for batch in batches])
        assert np.count_nonzero(ids == END) == len(pairs)
        assert len(ids) < 1.2 * np.count_nonzero(ids)


@given(st.lists(st.text("abAB", max_size=4), max_size=60), st.integers(0, 9))
def test_a_split_loses_nothing_and_shares_no_key(examples, seed):
    kept, held = map(list, hold_out(examples, str.lower, share=0.3, most=5, seed=seed))
    assert sorted(kept + held) == sorted(examples)
    assert not {text.lower() for text in kept} & {text.lower() for text in held}
    assert len({text.lower() for text in held}) <= 5


def test_the_split_follows_the_seed_and_not_the_order():
    def held(examples, seed):
        return set(hold_out(examples, str, share=0.1, most=99, seed=seed)[1])

    assert len(held(range(200), 0)) == 20
    assert held(range(200), 0) == held(range(199, -1, -1), 0) != held(range(200), 1)


@given(st.lists(st.integers(1, 300), min_size=1, max_size=200), st.integers(1, 500))
def test_batches_of_few_shapes_hold_every_row_once_and_whole(lengths, tokens):
    lengths = np.array(lengths)
    groups = batches_of_few_shapes(lengths, tokens, np.random.default_rng(0))
    assert sorted(np.concatenate([rows for rows, _ in groups])) == list(range(len(lengths)))
    for rows, time in groups:
        assert lengths[rows].max() <= time <= max(4, 1.25 * lengths[rows].max())
        assert len(rows) == 1 or len(rows) * time <= tokens
    assert len({(len(rows), time) for rows, time in groups}) <= len({t for _, t in groups}) + 1
