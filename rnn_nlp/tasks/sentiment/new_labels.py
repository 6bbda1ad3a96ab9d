"""How readily a fine-tuned classifier gives its new labels, which compete with the old ones."""

import numpy as np

# The share of right answers that new labels may take. On unseen rows they take about twice this:
# the base model was trained on the rehearsed ones, or made them up.
_MOST_TAKEN = 0.0075
_ROWS_TO_SHOW_THE_TAIL = 100
_DOUBT_IN_ROWS = 5


def new_label_leads(logits: np.ndarray, targets: np.ndarray, old_labels: int) -> np.ndarray:
    """How far the best new label is ahead, on each row that the old labels alone get right.

    Both arrays are (rows, labels), and the old labels come first.
    """
    old, new = logits[:, :old_labels], logits[:, old_labels:]
    is_right = targets.any(axis=1) & (old.argmax(axis=1) == targets.argmax(axis=1))
    return np.asarray(new.max(axis=1) - old.max(axis=1))[is_right]


def new_label_offset(own: np.ndarray, rehearsed: np.ndarray, most: float) -> float:
    """What to add to the new labels' logits: `most`, or as much as leaves the old their rows.

    The leads are those of held-out rows: the user's `own`, and ones like the `rehearsed`.
    """
    may_rise = len(own) and len(own) + len(rehearsed) >= _ROWS_TO_SHOW_THE_TAIL
    room = [most if may_rise else 0.0]
    if len(own):
        room.append(-_tail(own))
    if len(rehearsed):
        # A few rows of the user's cannot show a tail, but they show how far it has moved.
        moved = np.sum(own - rehearsed.mean()) / (len(own) + _DOUBT_IN_ROWS)
        room.append(-_tail(rehearsed) - max(float(moved), 0))
    return min(room)


def _tail(leads: np.ndarray) -> float:
    return float(np.quantile(leads, 1 - _MOST_TAKEN, method="weibull"))
