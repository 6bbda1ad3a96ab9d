"""Growing a tokenizer for new text, while every old id keeps its meaning."""

import itertools
from collections import Counter
from collections.abc import Sequence

from rnn_nlp.data.piece_model import PieceModel
from rnn_nlp.data.tokenizer import SPACE_MARK, Tokenizer, WordTokenizer

_ROUNDS = 4
_MOST_MERGES_A_ROUND = 500
_LONGEST_PIECE = 16


def add_pieces(tokenizer: Tokenizer, new: Sequence[str], old: Sequence[str]) -> Tokenizer:
    """Add the new text's characters, then merge neighbours that are frequent in it alone.

    A pair that the old text has stays unmerged, so that such text is cut as it always was.
    """
    if isinstance(tokenizer, WordTokenizer):
        counts = Counter(f" {word}" for text in new for word in text.split() if word != "<unk>")
        return _extended(tokenizer, [word for word, count in counts.most_common() if count > 1])
    characters = Counter(itertools.chain.from_iterable(new))
    tokenizer = _extended(
        tokenizer,
        [
            character
            for character, count in characters.most_common()
            if count > 1 and not (tokenizer.knows(character) or character.isspace())
            if character not in (SPACE_MARK, "\0")
        ],
    )
    if all(len(tokenizer.decode([token])) <= 1 for token in range(len(tokenizer))):
        return tokenizer  # A model of characters stays one.
    # A piece has to be met often enough to learn its vector.
    least = max(20, characters.total() // 20_000)
    for _ in range(_ROUNDS):
        familiar = _neighbours(tokenizer, old)
        merged = [
            b"".join(map(tokenizer.piece, pair)).decode()
            for pair, count in _neighbours(tokenizer, new).most_common()
            if count >= least and pair not in familiar and min(pair) >= tokenizer.first_byte + 256
        ]
        words = [p for p in merged if p.removeprefix(" ").isalpha() and len(p) <= _LONGEST_PIECE]
        if not words:
            break
        tokenizer = _extended(tokenizer, words[:_MOST_MERGES_A_ROUND])
    return tokenizer


def _neighbours(tokenizer: Tokenizer, texts: Sequence[str]) -> Counter[tuple[int, int]]:
    return Counter(pair for text in texts for pair in itertools.pairwise(tokenizer.encode(text)))


def _extended(tokenizer: Tokenizer, pieces: Sequence[str]) -> Tokenizer:
    model = PieceModel.FromString(tokenizer.model)
    present = {entry.piece for entry in model.pieces}
    # The lowest scores, so that new merges only apply after all the old ones.
    score = min(entry.score for entry in model.pieces)
    for piece in dict.fromkeys(piece.replace(" ", SPACE_MARK) for piece in pieces):
        if piece not in present:
            score -= 1
            model.pieces.add(piece=piece, score=score)
    return type(tokenizer)(model.SerializeToString())
