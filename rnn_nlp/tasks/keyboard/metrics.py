"""How much typing a keyboard saves."""

from collections.abc import Callable, Iterable, Iterator

from rnn_nlp.runtime.folder import Scores
from rnn_nlp.tasks.keyboard.suggestion import Suggestion
from rnn_nlp.tasks.keyboard.vocabulary import Vocabulary
from rnn_nlp.tasks.keyboard.words import TOKEN, fold, is_word


def score(
    suggest: Callable[[str], list[Suggestion]], messages: Iterable[str], vocabulary: Vocabulary
) -> Scores:
    """Types each message into an empty field, and takes each word as soon as it is offered.

    Taking a word costs one key, and brings the space after it free. Case is ignored.
    """
    words = first = offered_at_once = saved = keys = 0
    for message in map(str.strip, messages):
        keys += len(message)
        for start, end in _word_spans(message, vocabulary):
            words += 1
            for cursor in range(start, end):
                offered = suggest(message[:cursor])
                hits = [fold(one.text) == fold(message[one.start : end]) for one in offered]
                if any(hits):
                    first += cursor == start and hits[0]
                    offered_at_once += cursor == start
                    saved += end + message.startswith(" ", end) - cursor - 1
                    break
    return {
        "top1": round(first / max(words, 1), 4),
        "top3": round(offered_at_once / max(words, 1), 4),
        "keystroke_savings": round(saved / max(keys, 1), 4),
    }


def _word_spans(message: str, vocabulary: Vocabulary) -> Iterator[tuple[int, int]]:
    """In an unspaced script, the words are the model's own pieces."""
    for token in TOKEN.finditer(message):
        start = token.start()
        for piece in vocabulary.pieces(token[0]) if is_word(token[0]) else ():
            yield start, start + len(piece)
            start += len(piece)
