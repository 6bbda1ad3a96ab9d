import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rnn_nlp.data.batching import batches_by_length, batches_of_few_shapes, round_shapes_up
from rnn_nlp.data.corpus import hold_out

LENGTHS = st.lists(st.tuples(st.integers(1, 60), st.integers(1, 60)), min_size=1, max_size=80)


@given(LENGTHS, st.integers(1, 300))
def test_each_row_is_in_one_batch_that_fits_the_budget(lengths, tokens):
    lengths = np.array(lengths)
    groups = batches_by_length(lengths, tokens, np.random.default_rng(0))
    assert sorted(np.concatenate(groups)) == list(range(len(lengths)))
    for group in groups:
        assert len(group) == 1 or len(group) * lengths[group].max(axis=0).mean() <= tokens


def test_batches_hold_little_padding():
    rng = np.random.default_rng(0)
    target = rng.integers(4, 30, 20_000)
    lengths = np.column_stack([target, target + rng.integers(-3, 4, len(target))])
    groups = batches_by_length(lengths, 2048, rng)
    assert sum(len(g) * lengths[g].max(axis=0).sum() for g in groups) < 1.06 * lengths.sum()


def test_rounded_shapes_are_few_and_keep_the_content():
    shapes = set()
    for rows in range(1, 50):
        batch = {"a": np.ones((rows, 70 - rows), np.int32), "b": np.ones((rows, 5), np.int32)}
        rounded = round_shapes_up(batch)
        assert rounded["a"][:rows, : 70 - rows].sum() == rounded["a"].sum() == batch["a"].sum()
        shapes.add((rounded["a"].shape, rounded["b"].shape))
    assert len(shapes) <= 16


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
