"""Spans of tokens, and the tag schemes that spell them."""

import re
from collections.abc import Iterable, Sequence

OUTSIDE = "O"
# The first token, the one after the last, and the type.
TokenSpan = tuple[int, int, str]

_PREFIXED = re.compile(r"([BIESLU])[-_](.+)", re.IGNORECASE)
_BILOU = {"L": "E", "U": "S"}


def marks_spans(tags: Iterable[str]) -> bool:
    """Whether these are the tags of a scheme such as IOB, and not one plain tag for each token."""
    return all(tag in ("O", "o") or _PREFIXED.fullmatch(tag) for tag in set(tags))


def spans_of(tags: Sequence[str]) -> list[TokenSpan]:
    """Reads IOB1, IOB2, BIOES and BILOU alike. As in conlleval, a stray I- starts a span."""
    spans: list[TokenSpan] = []
    open_type = None
    for at, tag in enumerate(tags):
        if len(tag) < 3:
            open_type = None
            continue
        prefix, kind = _BILOU.get(tag[0].upper(), tag[0].upper()), tag[2:]
        if prefix in "IE" and kind == open_type:
            spans[-1] = (spans[-1][0], at + 1, kind)
        else:
            spans.append((at, at + 1, kind))
        open_type = None if prefix in "ES" else kind
    return spans


def tags_of(spans: Iterable[TokenSpan], length: int, *, ends: bool = False) -> list[str]:
    """IOB2, or with `ends` BIOES."""
    tags = [OUTSIDE] * length
    for start, end, kind in spans:
        tags[start:end] = [f"B-{kind}"] + [f"I-{kind}"] * (end - start - 1)
        if ends:
            tags[end - 1] = f"{'E' if end - start > 1 else 'S'}-{kind}"
    return tags


def bioes_tags(types: Sequence[str]) -> list[str]:
    """A type that is added later gets its tags after all the others."""
    return [OUTSIDE, *(f"{prefix}-{kind}" for kind in types for prefix in "BIES")]


def allowed_steps(tags: Sequence[str]) -> list[list[bool]]:
    """Which BIOES tag may follow which. The last row and column are the sequence's edges."""
    edged = [*tags, OUTSIDE]
    return [
        [b[0] in "IE" and a[2:] == b[2:] if a[0] in "BI" else b[0] not in "IE" for b in edged]
        for a in edged
    ]
