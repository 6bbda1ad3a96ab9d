"""From tokens to tag numbers, through the exported graph and the CRF's transitions."""

import functools
from collections.abc import Sequence

import msgspec
import numpy as np

from rnn_nlp import chains
from rnn_nlp.data.tag_schemes import allowed_steps
from rnn_nlp.runtime.encoder import encode, like_lengths
from rnn_nlp.runtime.folder import ModelFolder
from rnn_nlp.runtime.graph import Graph, Session
from rnn_nlp.tasks.tagging.settings import Settings

TRANSITIONS_FILE = "transitions.json"


def transitions_file(table: np.ndarray, settings: Settings) -> bytes:
    """A row for each tag and for the edge. A step that is not allowed is null."""
    allowed = allowed_steps(settings.tags()) if settings.marks_spans else True
    return msgspec.json.encode(np.where(allowed, table.astype(float).round(4), np.nan).tolist())


class Decoder:
    def __init__(self, folder: ModelFolder, settings: Settings) -> None:
        self._layers, size = settings.layers, len(settings.tags()) + 1
        try:
            rows = msgspec.json.decode(folder.read(TRANSITIONS_FILE), type=list[list[float | None]])
            table = np.array(rows, np.float32).reshape(size, size)
        except (msgspec.DecodeError, ValueError) as error:
            raise folder.damaged(TRANSITIONS_FILE, error) from None
        self.transitions = np.where(np.isnan(table), np.float32(-np.inf), table)

    def decode(self, graph: Graph, ids: np.ndarray, lengths: Sequence[int]) -> np.ndarray:
        """`ids` are the features of pieces with these lengths, end to end.

        Gives three rows: each token's tag, its probability, and that given the tag before it.
        """
        sizes, found = np.array(lengths, int), np.zeros((3, len(ids)))
        starts = sizes.cumsum() - sizes
        graph.map(functools.partial(self._batch, ids, starts, sizes, found), like_lengths(sizes))
        return found

    def _batch(
        self,
        ids: np.ndarray,
        starts: np.ndarray,
        sizes: np.ndarray,
        found: np.ndarray,
        session: Session,
        rows: np.ndarray,
    ) -> None:
        lengths = sizes[rows]
        times = np.arange(lengths.max())[:, None]
        places = starts[rows] + np.minimum(times, lengths - 1)
        vectors = session("embed", tokens=ids[places.ravel()])["vectors"]
        scores = encode(session, self._layers, vectors.reshape(*places.shape, -1), lengths)
        paths = chains.best_paths(scores, self.transitions, lengths)
        results = np.stack([paths, *chains.certainties(scores, self.transitions, lengths, paths)])
        found[:, places[times < lengths]] = results[:, times < lengths]
