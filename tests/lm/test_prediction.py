"""Generation and scoring, with the ready model."""

import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rnn_nlp
from apps.lm import app  # noqa: F401 (for the `call` fixture)
from rnn_nlp.tasks.lm import cache
from rnn_nlp.tasks.lm.generation import Writer
from tests import toy


@pytest.fixture(scope="module")
def lm():
    return rnn_nlp.load("lm_en")


def test_each_prompt_is_kept_and_conditions_what_follows(lm):
    prompts = ["The kettle", "Ships sail", "", "  Cafe\u0301 🦉 "]
    texts = [lm.generate(prompt, max_tokens=12, temperature=0) for prompt in prompts]
    assert all(text.startswith(prompt) for prompt, text in zip(prompts, texts, strict=True))
    assert (
        len({text[len(prompt) :] for prompt, text in zip(prompts, texts, strict=True)} - {""}) == 4
    )


@pytest.mark.parametrize(
    ("prompt", "word"),
    [("See you tomor", "tomorrow"), ("What is your favo", "favorite"), ("Thank ", "you")],
)
def test_a_prompt_that_ends_inside_a_word_continues_it(lm, prompt, word):
    assert word in re.findall(r"\w+", lm.generate(prompt, max_tokens=3, temperature=0))


def test_a_seed_repeats_a_text_streamed_or_not(lm):
    text = lm.generate("Once", max_tokens=40, seed=0)
    assert text == "Once" + "".join(lm.stream("Once", max_tokens=40, seed=0))
    assert text != lm.generate("Once", max_tokens=40, seed=1)
    assert lm.generate("Once", max_tokens=0) == "Once"


def test_samples_differ_and_each_stops_by_itself(lm):
    texts = lm.samples("I think", 8, seed=0, stop=[".", "\n"])
    assert len(set(texts)) == 8
    assert not set("".join(texts)) & set(".\n")


def test_the_penalty_lowers_repetition(lm):
    plain, varied = (lm.generate("I", temperature=0, repetition_penalty=p).split() for p in (1, 3))
    assert len(set(varied)) > len(set(plain))


def test_the_ready_model_prints_no_corpus_markup(lm):
    text = "\n".join(lm.samples("The", 64, max_tokens=200, seed=0, temperature=1))
    assert not re.search(r"<unk>|@-@| ,", text)


@given(
    st.lists(st.text("abé", max_size=3)),
    st.lists(st.text("abé", min_size=1, max_size=3), max_size=1),
)
def test_streamed_text_ends_right_before_the_stop_string(pieces, stops):
    writer, whole = Writer(stops), "".join(pieces)
    text = "".join(writer.add(bytes([byte])) for byte in whole.encode()) + writer.finish()
    assert text == (whole.split(stops[0])[0] if stops else whole)


def test_a_score_does_not_depend_on_its_batch(lm):
    together = lm.score(["word " * 200, "rain fell", "", "rain fell\n"])
    assert together[1] == together[3] == pytest.approx(lm.score(["rain fell"])[0], abs=1e-4)


def test_scores_rank_good_english_first(lm):
    good, bad = lm.score(["I would like a cup of tea.", "Of like I cup tea would a."])
    assert bad + 10 < good < 0


@settings(max_examples=30)
@given(st.text("ab 語🦉\n", max_size=12))
def test_token_scores_spell_the_line_and_sum_to_its_score(lm, text):
    [tokens] = lm.score_tokens([text + "."])
    assert "".join(token.text for token in tokens) == text + ".\n"
    assert sum(token.log_probability for token in tokens) == pytest.approx(
        lm.score([text + "."])[0]
    )


def test_the_cache_equals_its_equation(monkeypatch):
    monkeypatch.setattr(cache, "SIZE", 50)
    rng = np.random.default_rng(0)
    vectors, tokens, chances = rng.normal(size=(600, 4)), rng.integers(5, size=600), rng.random(600)
    found = cache.with_cache(chances, vectors, tokens)
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    for now in (100, 256, 257, 599):
        likeness = np.exp(cache.SHARPNESS * units[now - 50 : now] @ units[now])
        remembered = likeness[tokens[now - 50 : now] == tokens[now]].sum() / likeness.sum()
        assert found[now] == pytest.approx(
            (1 - cache.WEIGHT) * chances[now] + cache.WEIGHT * remembered
        )


def test_the_cache_helps_on_text_that_repeats_itself(call, tmp_path):
    (tmp_path / "verse.txt").write_text(toy.verse(30, seed=0))
    plain, cached = (
        json.loads(call("evaluate", tmp_path, "--json", *flag)[1]) for flag in ([], ["--cache"])
    )
    assert cached["bits_per_byte"] < 0.9 * plain["bits_per_byte"]
    assert cached["perplexity"] < plain["perplexity"]


def test_the_command_gives_what_python_gives(call, lm):
    expected = lm.generate("Once", max_tokens=20, seed=3, top_k=9, stop="\n")
    flags = ["--max-tokens", 20, "--seed", 3, "--top-k", 9, "--stop", "\\n"]
    assert call("Once", *flags) == call("generate", "Once", *flags) == (0, expected + "\n", "")
    assert len(json.loads(call("", "--samples", 3, "--json")[1])["samples"]) == 3
    first, blank = map(
        json.loads, call("score", "Hi there.", "", "--tokens", "--json")[1].splitlines()
    )
    assert first["log_probability"] == pytest.approx(lm.score(["Hi there."])[0])
    assert [token["text"] for token in blank["tokens"]] == ["\n"]


def test_a_negative_temperature_is_refused_before_any_output(call):
    assert call("Once", "--temperature", -1) == (
        2,
        "",
        "error: temperature is -1.0. It must be 0 or more.\n",
    )


def test_fine_tuning_the_ready_model_learns_a_word_and_forgets_little(lm, tmp_path):
    (tmp_path / "notes.txt").write_text(toy.verse(200, seed=0, nouns=["zorblet", "cat"]))
    tuned = rnn_nlp.finetune("lm", tmp_path / "notes.txt", out=tmp_path / "out")
    assert "zorblet" in "".join(tuned.samples("The", 32, seed=0, max_tokens=20))
    assert sum("star" in text for text in tuned.samples("The", 100, max_tokens=12, seed=0)) > 35
    scores = {name: found["bits_per_byte"] for name, found in tuned.manifest.scores.items()}
    assert scores["new_after"] < 0.5 * scores["new_before"]
    assert scores["old_after"] < 1.03 * scores["old_before"]
