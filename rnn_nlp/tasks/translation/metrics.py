"""How good translations are."""

from collections.abc import Sequence

import regex

from rnn_nlp.data.scripts import UNSPACED
from rnn_nlp.runtime.folder import Scores


def score(translations: Sequence[str], references: Sequence[str]) -> Scores:
    """BLEU and chrF from 0 to 100, with sacreBLEU's defaults.

    Default BLEU counts words between spaces, and is near 0 for Japanese or Chinese. For such
    references there is also `character_bleu`.
    """
    from sacrebleu import BLEU, CHRF

    # `force` only silences a warning about text that looks tokenized.
    metrics = {"bleu": BLEU(force=True), "chrf": CHRF()}
    text = "".join(references)
    if 3 * len(regex.findall(f"[{UNSPACED}]", text)) > len(text):
        metrics["character_bleu"] = BLEU(tokenize="char")
    return {
        name: round(metric.corpus_score(translations, [references]).score, 2)
        for name, metric in metrics.items()
    }
