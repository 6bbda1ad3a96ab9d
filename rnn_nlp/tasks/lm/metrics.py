"""How well a language model predicts a text."""

import math

from rnn_nlp.runtime.folder import Scores


def score(log_probability: float, words: int, size: int) -> Scores:
    """From the text's ln p, its words with line ends, and its size in UTF-8 bytes."""
    # A line of unspaced text is one word, whose perplexity may be past any float.
    per_word = min(-log_probability / max(words, 1), 700)
    return {
        "perplexity": round(math.exp(per_word), 2),
        "bits_per_byte": round(-log_probability / math.log(2) / size, 4),
    }
