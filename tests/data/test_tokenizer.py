import pytest
import sentencepiece
from hypothesis import example, given
from hypothesis import strategies as st

from rnn_nlp.data.new_pieces import add_pieces
from rnn_nlp.data.tokenizer import FIRST_SYMBOL, Tokenizer

LINES = ["the cat sat on the mat", "a dog sat on a log", "<pad> and </s> and <unk> and <slot0>"]
TOKENIZER = Tokenizer.train(LINES, 8000, ["<slot0>"])


def test_three_lines_give_a_smaller_vocabulary():
    assert 270 < len(TOKENIZER) < 500
    assert len(TOKENIZER.encode(" sat on")) == 2


def test_one_long_line_is_learned_from():
    tokenizer = Tokenizer.train([" zebra crossing" * 3400], 400)
    assert len(tokenizer.encode(" zebra crossing")) == 2


def test_more_characters_than_ids_raise_the_size():
    text = "".join(map(chr, range(0x4E00, 0x4E00 + 900)))
    assert len(Tokenizer.train([text], 300).encode(text)) <= 900


@given(st.text())
@example("10² ½ ™")
@example("  double  spaces \t\r\n ")
@example("ꙮ🦉")
@example("a▁b ▁ ▁▁")
@example("\0\ufeff\ufffd e\u0301")
@example("<0x41>")
def test_any_text_decodes_back_exactly(text):
    assert TOKENIZER.decode(TOKENIZER.encode(text)) == text


@given(st.text())
def test_sentencepiece_itself_decodes_the_ids_alike(text):
    processor = sentencepiece.SentencePieceProcessor(model_proto=TOKENIZER.model)
    assert processor.decode(TOKENIZER.encode(text)) == text


@pytest.mark.parametrize("text", ["<pad>", "</s>", "<s>", "<unk>", "<slot0>"])
def test_the_names_of_special_tokens_are_ordinary_text(text):
    ids = TOKENIZER.encode(text)
    assert min(ids) > FIRST_SYMBOL
    assert TOKENIZER.decode(ids) == text


def test_new_pieces_shorten_new_text_and_leave_old_text_alone():
    new = [" the zorblet sat", " привет"] * 30
    grown = add_pieces(TOKENIZER, new, LINES)
    assert len(grown.encode(" zorblet")) == len(grown.encode(" привет")) == 1
    assert all(grown.decode(grown.encode(text)) == text for text in new)
    assert [grown.encode(line) for line in LINES] == [TOKENIZER.encode(line) for line in LINES]
    assert all(grown.piece(token) == TOKENIZER.piece(token) for token in range(len(TOKENIZER)))
