"""Recurrent layers for any Keras model. Shapes are named batch, time, width and vocab."""

from rnn_nlp.layers.attention import Attention
from rnn_nlp.layers.bidirectional import Bidirectional
from rnn_nlp.layers.cell import CELLS, Cell
from rnn_nlp.layers.cifg import CIFGCell
from rnn_nlp.layers.crf import CRF
from rnn_nlp.layers.elman import ElmanCell
from rnn_nlp.layers.embedding import TiedEmbedding
from rnn_nlp.layers.feed_forward import FeedForward
from rnn_nlp.layers.gru import GRUCell
from rnn_nlp.layers.liquid import LiquidCell
from rnn_nlp.layers.lstm import LSTMCell
from rnn_nlp.layers.mamba import MambaCell
from rnn_nlp.layers.normalization import Normalization
from rnn_nlp.layers.recurrent import Recurrent
from rnn_nlp.layers.stacked import Block, Stacked

__all__ = [
    "CELLS",
    "CRF",
    "Attention",
    "Bidirectional",
    "Block",
    "CIFGCell",
    "Cell",
    "ElmanCell",
    "FeedForward",
    "GRUCell",
    "LSTMCell",
    "LiquidCell",
    "MambaCell",
    "Normalization",
    "Recurrent",
    "Stacked",
    "TiedEmbedding",
]
