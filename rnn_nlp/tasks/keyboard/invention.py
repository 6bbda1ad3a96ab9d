"""Messages drawn from a keyboard's own network, for fine-tuning to rehearse."""

import numpy as np

from rnn_nlp.data.tokenizer import END, FIRST_SYMBOL
from rnn_nlp.tasks.keyboard.predictor import Keyboard

_STREAMS = 64


def invent_messages(keyboard: Keyboard, tokens: int, seed: int) -> list[str]:
    rng, lexicon = np.random.default_rng(seed), keyboard.lexicon
    # A stand-in is written as one of the words that it stands for.
    spellings = dict(enumerate(keyboard.vocabulary.forms[FIRST_SYMBOL:], FIRST_SYMBOL))
    spellings |= dict(zip(lexicon.tokens.tolist(), lexicon.forms, strict=True)) | {END: "\n"}
    drawn = [np.full(_STREAMS, END, np.int32)]
    nothing = np.zeros(_STREAMS, np.int32)
    with keyboard.graph.session() as session:
        stepped = {"state": session.zero_state("step", _STREAMS)}
        for _ in range(tokens // _STREAMS + 1):
            stepped = session("step", token=drawn[-1], state=stepped["state"])
            ranked = session("rank", vector=stepped["vector"], first=nothing, end=nothing)
            totals = ranked["probabilities"].cumsum(axis=1)
            draws = rng.random((_STREAMS, 1)) * totals[:, -1:]
            drawn.append((totals < draws).sum(axis=1, dtype=np.int32))
    text = " ".join(spellings.get(token, "") for token in np.array(drawn).T.ravel().tolist())
    return [f"{line.strip()}\n" for line in text.split("\n") if line.strip()]
