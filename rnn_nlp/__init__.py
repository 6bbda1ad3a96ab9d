"""Small recurrent language models: train with Keras, run with LiteRT."""

from rnn_nlp.api import diagnose, export_keras, export_model, finetune, load, train
from rnn_nlp.errors import InputError

__all__ = ["InputError", "diagnose", "export_keras", "export_model", "finetune", "load", "train"]
