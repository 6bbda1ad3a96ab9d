"""From the text before the cursor to suggestions, written as the person would write them."""

import itertools
from collections.abc import Iterator

import regex

from rnn_nlp.runtime.graph import Graph
from rnn_nlp.tasks.keyboard import ranking, words
from rnn_nlp.tasks.keyboard.context import Context, ContextReader, window
from rnn_nlp.tasks.keyboard.habits import Habits
from rnn_nlp.tasks.keyboard.lexicon import Lexicon
from rnn_nlp.tasks.keyboard.personal import Personal
from rnn_nlp.tasks.keyboard.suggestion import Kind, Suggestion
from rnn_nlp.tasks.keyboard.vocabulary import Vocabulary

# What comes before a word that is part of an address, a tag or a compound.
_ATTACHED = regex.compile(r"(?r)(?:[@#/\\_=]\S*|\w[-.:])")
_SHOUTING = regex.compile(r"(?r)\b\p{Lu}+\W+\p{Lu}{2,}[ ,]+")
_LAST_RUN = regex.compile("(?r)" + words.UNSPACED_RUN.pattern)
_SPARE_CANDIDATES = 3
_OPEN_PIECES = 3

# A chance, a folded word, its kind, and where the text that it replaces starts.
Candidate = tuple[float, str, Kind, int]


class Suggester:
    """For one thread at a time."""

    def __init__(
        self,
        graph: Graph,
        vocabulary: Vocabulary,
        lexicon: Lexicon,
        layout: str,
        personal: Personal,
        offensive: bool,
    ) -> None:
        self._vocabulary, self._lexicon, self._personal = vocabulary, lexicon, personal
        self._offensive = offensive
        self._reader = ContextReader(graph, vocabulary)
        self.ranking = ranking.Ranking(vocabulary, lexicon, layout)

    def suggest(self, text: str, count: int) -> list[Suggestion]:
        self._personal.refresh()
        typed, habits = words.partial_word(text), self._personal.habits
        if len(typed) > words.LONGEST_WORD:
            return []
        start = len(text) - len(typed)
        before = window(text, start)
        context = self._reader.read(before)
        is_first = words.starts_sentence(before)
        run = None if typed or before.isascii() else _LAST_RUN.match(before)
        for wanted in (count + _SPARE_CANDIDATES, 4 * count + len(habits.blocked) + 50):
            if run:
                found, total = self._unspaced(text, run[0], habits, wanted)
            else:
                found, total = self._spaced(context, typed, start, is_first, habits, wanted)
            found.sort(reverse=True)
            allowed = (one for one in found if self._may_offer(one[1], context, habits))
            best = list(itertools.islice(allowed, count))
            if len(best) == count or len(found) < wanted:
                break
        style = _style(before, typed, is_first)
        offered = [
            Suggestion(self._written(key, before, style), kind, chance / total, at, len(text))
            for chance, key, kind, at in best
        ]
        if count > 1 and (sign := self._emoji(text, typed, run[0] if run else "", habits)):
            offered[count - 1 :] = [sign]
        return offered

    def autocorrect(self, text: str) -> Suggestion | None:
        self._personal.refresh()
        typed, habits = words.partial_word(text), self._personal.habits
        start = len(text) - len(typed)
        before = window(text, start)
        is_first = words.starts_sentence(before)
        # Capitals are meant, as in a name or an abbreviation, except at a sentence's start.
        is_plain = (typed[:1].lower() + typed[1:] if is_first else typed).islower()
        key = words.fold(typed)
        is_letters = key.replace("'", "").isalpha() and not key.endswith("'")
        if not (is_plain and is_letters and 1 < len(key) <= words.LONGEST_WORD):
            return None
        context = self._reader.read(before)
        if _ATTACHED.match(before[-60:]) or key in context.tokens:
            return None
        found = self.ranking.certain_correction(context, key, habits)
        if not found or not self._may_offer(found[0], context, habits):
            return None
        form = self._written(found[0], before, _style(before, typed, is_first))
        return Suggestion(form, "correction", found[1], start, len(text))

    def _spaced(
        self, context: Context, typed: str, start: int, is_first: bool, habits: Habits, count: int
    ) -> tuple[list[Candidate], float]:
        prefix = words.fold(typed)
        if typed[:1].islower():
            case = "small at the start" if is_first else "small"
        else:
            is_telling = typed[:1].isupper() and not (is_first or words.is_shouted(typed))
            case = "capital" if is_telling else "none"
        chances, total = self.ranking.completions(context, prefix, case, habits, count)
        kind: Kind = "completion" if typed else "next"
        if prefix in chances and (not typed.islower() or self._lexicon.form(prefix) == prefix):
            chances[prefix] *= ranking.ALREADY_TYPED
        found: list[Candidate] = [(chance, key, kind, start) for key, chance in chances.items()]
        if len(prefix) > 1 and total < ranking.SURE_PREFIX and prefix.replace("'", "").isalpha():
            # What starts a word is seldom two slips away from another.
            slips = self.ranking.corrections(context, prefix, habits, quickly=bool(found))
            if not found and len(prefix) > 3:
                slips = self.ranking.mended_completions(context, prefix) | slips
            slips = {key: chance for key, chance in slips.items() if key not in chances}
            found += [(chance, key, "correction", start) for key, chance in slips.items()]
            total += sum(slips.values())
        return found, max(total, sum(one[0] for one in found), 1e-300)

    def _unspaced(
        self, text: str, run: str, habits: Habits, count: int
    ) -> tuple[list[Candidate], float]:
        """Nothing marks a word's end, so the last pieces may be whole or the start of one."""
        pieces = list(self._vocabulary.pieces(run))[-_OPEN_PIECES:]
        start, likelihood, total = len(text) - sum(map(len, pieces)), 1.0, 1e-300
        found: dict[str, Candidate] = {}
        for piece in (*pieces, ""):
            context, prefix = self._reader.read(window(text, start)), text[start:]
            chances, mass = self.ranking.completions(context, prefix, "none", habits, count)
            total += likelihood * (mass - chances.pop(prefix, 0))
            for key, chance in chances.items():
                one: Candidate = (
                    likelihood * chance,
                    key,
                    "completion" if piece else "next",
                    start,
                )
                added = key[len(prefix) :]
                found[added] = max(found.get(added, one), one)
            likelihood *= float(context.probabilities[self._vocabulary.id_of(piece)]) + 1e-30
            start += len(piece)
        return list(found.values()), total

    def _may_offer(self, key: str, context: Context, habits: Habits) -> bool:
        if key in habits.blocked or key.removesuffix("'s") in habits.blocked:
            return False
        return self._offensive or not self._lexicon.blocklist.forbids(key, context.tokens)

    def _written(self, key: str, before: str, style: tuple[bool, bool, str]) -> str:
        usual = self._lexicon.form(key)
        own = self._personal.habits.forms.get(key)
        # One capital in a title does not make a name of a common word.
        if own and (not usual or (own != key and self._personal.habits.counts[key] > 2)):
            usual = own
        form = usual or next(_as_typed(key, before), key)
        return words.dressed(form, upper=style[0], capital=style[1], apostrophe=style[2])

    def _emoji(self, text: str, typed: str, run: str, habits: Habits) -> Suggestion | None:
        for name in [typed] if typed else [run[-size:] for size in range(min(len(run), 8), 1, -1)]:
            sign = self._lexicon.stored.emoji.get(words.fold(name))
            if sign and not {sign, words.fold(name)} & habits.blocked:
                return Suggestion(sign, "emoji", 0.0, len(text) - len(name), len(text))
        return None


def _style(before: str, typed: str, is_first: bool) -> tuple[bool, bool, str]:
    """Whether to write in capitals, whether to start with one, and the apostrophe to use."""
    if len(typed) > 1:
        upper = words.is_shouted(typed)
    else:
        upper = not typed.islower() and bool(_SHOUTING.match(before[-40:]))
    seen = before + typed
    apostrophe = "’" if seen.rfind("’") > seen.rfind("'") else "'"
    return upper, typed[0].isupper() if typed else is_first, apostrophe


def _as_typed(key: str, before: str) -> Iterator[str]:
    return (word for word in words.WORD.findall(before) if words.fold(word) == key)
