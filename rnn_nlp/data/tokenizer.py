"""A lossless SentencePiece tokenizer for any script."""

import io
from collections.abc import Iterable, Sequence
from typing import Self

import sentencepiece

PAD, UNKNOWN, START, END = 0, 1, 2, 3
FIRST_SYMBOL = 4
TOKENIZER_FILE = "tokenizer.model"

# SentencePiece writes spaces as this character, and would turn a real one into a space.
SPACE_MARK = "▁"
# Its trainer drops longer sentences without a word.
_LONGEST_SENTENCE = 1000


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
        # Every character needs an id of its own, and merges need some room after that.
        least = FIRST_SYMBOL + len(symbols) + 256 + len(set().union(*sentences)) + 1
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*sentences, " a"]),
            model_writer=model,
            model_type="bpe",
            vocab_size=max(size, least + 1),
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
