"""From text and word lists to a vocabulary and a lexicon."""

import itertools
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import regex
from rapidfuzz import process
from rapidfuzz.distance import OSA

from rnn_nlp.data.tokenizer import Tokenizer
from rnn_nlp.data.word_lists import read_word_list
from rnn_nlp.errors import InputError
from rnn_nlp.tasks.keyboard.blocklist import Blocklist
from rnn_nlp.tasks.keyboard.emojis import emoji_for
from rnn_nlp.tasks.keyboard.lexicon import Stored, rarities
from rnn_nlp.tasks.keyboard.privacy import is_private
from rnn_nlp.tasks.keyboard.settings import KeyboardOptions
from rnn_nlp.tasks.keyboard.vocabulary import LONGEST_PIECE, SPECIAL, Vocabulary, stand_in
from rnn_nlp.tasks.keyboard.words import LONGEST_WORD, TOKEN, UNSPACED_RUN, fold, is_word

_MOST_STAND_INS = 48
_MOST_WORDS = 300_000
# A word is a name if this share of its uses inside a sentence has capitals.
_NAME_SHARE = 0.65
# Beside a word list, a word that is this many times rarer than one like it is taken for a typo.
_TYPO_RATIO = 15


class Census:
    """How often each folded token of a text occurs, and how it is written."""

    def __init__(self, texts: Iterable[str], size: int, options: KeyboardOptions) -> None:
        """`size` bounds the number of pieces that are learned for unspaced scripts."""
        self._listed, phrases = (
            read_word_list(Path(name), options.encoding) if name else {}
            for name in (options.lexicon, options.blocklist)
        )
        self._blocked = {" ".join(TOKEN.findall(fold(phrase))) for phrase in phrases}
        written: Counter[str] = Counter()
        inside: Counter[str] = Counter()
        for text in texts:
            tokens = TOKEN.findall(" ".join(p for p in text.split() if not _is_secret(p)))
            written.update(tokens)
            if not text.isupper():
                inside.update(b for a, b in itertools.pairwise(tokens) if a not in '.!?"“¿¡')
        self.counts: Counter[str] = Counter()
        for token, count in written.items():
            self.counts[fold(token)] += count
        self._cut_unspaced_runs(size)
        self._total = max(self.counts.total(), 1)
        self._forms = {fold(word): word.replace("’", "'") for word in self._listed}
        self._forms |= {k: k for k in map(fold, self._listed) if k in self._listed}
        self._forms |= self._usual_forms(inside)
        self._unfit = self._unfit_words()

    def vocabulary(self, size: int, base: Vocabulary | None, stored: Stored | None) -> Vocabulary:
        """The `size` commonest tokens that the base lacks, beside all that it has."""
        forms = dict(zip(base.keys, base.forms, strict=True)) if base else {}
        fit = [key for key, _ in self.counts.most_common() if key not in self._unfit]
        # Words seen once stay outside, and so teach the network how often rare words come.
        chosen = [key for key in fit if self.counts[key] > 1 and key not in forms][:size]
        blocklist = Blocklist(self._blocked.union(stored.blocked if stored else ()))

        def is_offered(key: str) -> bool:
            return is_word(key) and not blocklist.forbids(key)

        if not any(map(is_offered, (*forms, *chosen))):
            chosen += list(filter(is_offered, fit))[:size]
        known = {fold(form): form for form in stored.words} if stored else {}
        forms |= {key: known.get(key) or self._forms.get(key, key) for key in chosen}
        if not base:
            endings: Counter[str] = Counter()
            for key in filter(is_word, self.counts.keys() - forms.keys()):
                endings[stand_in(key)] += self.counts[key]
            ranked = sorted(endings, key=lambda name: (-endings[name], name))[:_MOST_STAND_INS]
            forms |= {name: name for name in ranked if endings[name] >= 100}
        words = sorted(filter(is_offered, forms))
        if not words:
            raise InputError("this text has no words to offer", "Give ordinary written text")
        others = [*SPECIAL, *sorted(forms.keys() - {*words, *SPECIAL})]
        return Vocabulary([forms.get(key, key) for key in (*others, *words)], len(others))

    def lexicon(self, vocabulary: Vocabulary, base: Stored | None) -> Stored:
        """A word's frequency is the sum of those in the text, the word list and the base."""
        frequencies: dict[str, float] = dict.fromkeys(vocabulary.keys, 1e-9)
        forms = dict(self._forms)

        def add(keys: Iterable[str], shares: Iterable[float]) -> None:
            for key, share in zip(keys, shares, strict=True):
                frequencies[key] = frequencies.get(key, 0) + share

        fit = [key for key in self.counts if key not in self._unfit]
        add(fit, ((self.counts[key] - 0.5) / self._total for key in fit))
        listed = 2 * sum(self._listed.values())
        add(map(fold, self._listed), (count / listed for count in self._listed.values()))
        if base:
            add(map(fold, base.words), base.frequencies())
            forms |= {fold(form): form for form in base.words}
        forms |= dict(zip(vocabulary.keys, vocabulary.forms, strict=True))
        ranked = sorted(filter(is_word, frequencies), key=lambda key: -frequencies[key])
        words = sorted({*ranked[:_MOST_WORDS], *filter(is_word, vocabulary.keys)})
        blocked = self._blocked.union(base.blocked if base else ())
        signs = emoji_for(self.counts) | (base.emoji if base else {})
        return Stored(
            words=[forms.get(key, key) for key in words],
            rarity=rarities(min(frequencies[key], 1) for key in words),
            emoji={word: sign for word, sign in signs.items() if not {word, sign} & blocked},
            blocked=sorted(blocked),
        )

    def _cut_unspaced_runs(self, size: int) -> None:
        """Count the pieces that such runs are made of, in place of the runs."""
        runs = {key: self.counts.pop(key) for key in list(self.counts) if UNSPACED_RUN.match(key)}
        if not runs:
            return
        repeated = [run for run, count in runs.items() for _ in range(min(count, 20))]
        characters = sum(map(len, repeated))
        share = characters / (characters + 2 * self.counts.total())
        least = len(set("".join(runs))) + 300
        tokenizer = Tokenizer.train(repeated, min(int(size * share), least + characters // 100))
        pieces = (tokenizer.decode([token]) for token in range(len(tokenizer)))
        cutter = Vocabulary([p for p in pieces if 1 < len(p) <= LONGEST_PIECE] or [""], 0)
        for run, count in runs.items():
            for piece in cutter.pieces(run):
                self.counts[piece] += count

    def _usual_forms(self, inside: Counter[str]) -> dict[str, str]:
        totals: Counter[str] = Counter()
        capitalized: dict[str, str] = {}
        for token, count in inside.most_common():
            totals[fold(token)] += count
            if not token.islower():
                capitalized.setdefault(fold(token), token.replace("’", "'"))
        return {
            key: form
            for key, form in capitalized.items()
            # A listed word needs more proof: one use may have been in a title.
            if totals[key] - inside[key] > _NAME_SHARE * (totals[key] + (key in self._listed))
            and fold(form) == key
        }

    def _unfit_words(self) -> set[str]:
        """Rare numbers, and what a word list shows to be typos."""
        unfit = {
            key
            for key, count in self.counts.items()
            if len(key) > LONGEST_WORD or (regex.search(r"[\d_]", key) and count < 10)
        }
        listed = set(map(fold, self._listed))
        if not listed:
            return unfit
        common = [key for key, count in self.counts.items() if count >= _TYPO_RATIO]
        contractions = {key.replace("'", ""): key for key in common if "'" in key}
        for key, count in self.counts.items():
            if key in listed or not key.isalpha() or UNSPACED_RUN.match(key) or count > 2000:
                continue
            if self.counts[contractions.get(key, "")] > count:
                unfit.add(key)
            elif count < 40 and not (count > 2 and self._forms.get(key, key) != key):
                like = process.extract(key, common, scorer=OSA.distance, score_cutoff=1, limit=None)
                if any(self.counts[other] >= _TYPO_RATIO * count for other, *_ in like):
                    unfit.add(key)
        return unfit


def _is_secret(part: str) -> bool:
    """Short numbers are part of a language; long ones, addresses and passwords are not."""
    return not part.isalpha() and is_private(part) and sum(map(str.isalnum, part)) > 4
