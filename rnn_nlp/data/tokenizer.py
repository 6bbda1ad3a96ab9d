"""Text to token ids: by lossless subwords in any script, or by words."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

import sentencepiece

from rnn_nlp import machine

PAD, UNKNOWN, START, END = 0, 1, 2, 3
FIRST_SYMBOL = 4
TOKENIZER_FILE = "tokenizer.model"

# SentencePiece writes spaces as this character, and would turn a real one into a space.
SPACE_MARK = "▁"
# Its trainer drops longer sentences without a word.
_LONGEST_SENTENCE = 1000
_FEWEST_FOR_THREADS = 50


class Tokenizer:
    """Text to ids and back, exactly. What no piece covers is spelled in UTF-8 bytes.

    No space is added in front, so `word` and ` word` have different ids.
    """

    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        self._space_mark = [
            self._processor.piece_to_id(f"<0x{b:02X}>") for b in SPACE_MARK.encode()
        ]
        self.first_byte: int = self._processor.piece_to_id("<0x00>")
        self._pieces: dict[int, bytes] = {}

    @classmethod
    def train(cls, texts: Iterable[str], size: int, symbols: Sequence[str] = ()) -> Self:
        """Learn byte-pair merges, for `size` ids or as many as the texts can fill.

        `symbols` get the ids from `FIRST_SYMBOL` on. No text encodes to them.
        """
        sentences = [
            line[start : start + _LONGEST_SENTENCE]
            for text in texts
            for line in text.split("\n")
            for start in range(0, len(line), _LONGEST_SENTENCE)
        ]
        # Every character needs an id of its own. Where that leaves no room, nothing is merged.
        least = FIRST_SYMBOL + len(symbols) + 256 + len(set(" a").union(*sentences))
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*sentences, " a"]),
            model_writer=model,
            model_type="bpe" if size > least else "char",
            vocab_size=max(size, least),
            hard_vocab_limit=False,
            character_coverage=0.9999,
            byte_fallback=True,
            normalization_rule_name="identity",
            add_dummy_prefix=False,
            remove_extra_whitespaces=False,
            allow_whitespace_only_pieces=True,
            split_digits=True,
            pad_id=PAD,
            unk_id=UNKNOWN,
            bos_id=START,
            eos_id=END,
            control_symbols=list(symbols),
            minloglevel=2,
        )
        return cls(model.getvalue())

    def __len__(self) -> int:
        return int(self._processor.get_piece_size())

    def encode(self, text: str) -> list[int]:
        first, *rest = text.split(SPACE_MARK)
        ids: list[int] = self._processor.encode(first)
        for part in rest:
            ids += self._space_mark + self._processor.encode(part)
        return ids

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        """Many texts at once, on all cores. Here `SPACE_MARK` counts as a space."""
        threads = machine.cores() if len(texts) > _FEWEST_FOR_THREADS else 1
        return list(self._processor.encode(list(texts), num_threads=threads))

    def decode(self, ids: Iterable[int]) -> str:
        """The text. Padding, start, end and symbols give nothing."""
        return b"".join(map(self.piece, ids)).decode(errors="replace")

    def piece(self, token: int) -> bytes:
        """One id's text in UTF-8, which may be part of a character."""
        if token not in self._pieces:
            if token < self.first_byte + 256:
                text = bytes([token - self.first_byte]) if token >= self.first_byte else b""
            else:
                text = self._processor.id_to_piece(int(token)).replace(SPACE_MARK, " ").encode()
            self._pieces[token] = text
        return self._pieces[token]

    def knows(self, character: str) -> bool:
        """Whether the character has an id of its own."""
        return bool(self._processor.piece_to_id(character) != UNKNOWN)


class WordTokenizer(Tokenizer):
    """One id per word, and the end id for each line end. It loses spacing and unknown words.

    It is stored as a SentencePiece model of the `word` type.
    """

    def __init__(self, model: bytes) -> None:
        super().__init__(model)
        self._words = [self._processor.id_to_piece(at)[1:] for at in range(FIRST_SYMBOL, len(self))]
        self._ids = {word: at for at, word in enumerate(self._words, FIRST_SYMBOL)} | {"\n": END}

    @classmethod
    def train(cls, texts: Iterable[str], size: int, symbols: Sequence[str] = ()) -> Self:
        """The most frequent words. Unless the text has its own `<unk>`, words seen once are
        left out, so that the model learns how often unknown words come.
        """
        from rnn_nlp.data.piece_model import CONTROL_PIECE, UNKNOWN_PIECE, WORD_MODEL, PieceModel

        counts = Counter(word for text in texts for word in text.split())
        least = 1 if counts.pop("<unk>", 0) else 2
        model = PieceModel()
        model.trainer_spec.model_type = WORD_MODEL
        for at, name in enumerate(["<pad>", "<unk>", "<s>", "</s>"]):
            model.pieces.add(piece=name, type=UNKNOWN_PIECE if at == UNKNOWN else CONTROL_PIECE)
        for word, count in counts.most_common(max(size - FIRST_SYMBOL, 1)):
            if count >= least:
                model.pieces.add(piece=SPACE_MARK + word)
        return cls(model.SerializeToString())

    def encode(self, text: str) -> list[int]:
        return [self._ids.get(word, UNKNOWN) for word in re.findall(r"\n|\S+", text)]

    def piece(self, token: int) -> bytes:
        if token >= FIRST_SYMBOL:
            return f" {self._words[token - FIRST_SYMBOL]}".encode()
        return {UNKNOWN: b" <unk>", END: b"\n"}.get(token, b"")


def load_tokenizer(model: bytes) -> Tokenizer:
    """A tokenizer of the kind that was stored. Only one of subwords has bytes to fall back on."""
    tokenizer = Tokenizer(model)
    return WordTokenizer(model) if tokenizer.first_byte == UNKNOWN else tokenizer
