"""`tfds:NAME[/CONFIG][:SPLIT]`: a data set of TensorFlow Datasets, as records."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from rnn_nlp import machine
from rnn_nlp.errors import InputError
from rnn_nlp.messages import native_logs_hidden

PREFIX = "tfds:"


def read_records(source: str) -> Iterator[dict[str, Any]]:
    """Each example of the split, `train` by default. The supervised features come first."""
    machine.start_keras()
    with native_logs_hidden():
        import tensorflow_datasets as tfds

    name, _, split = source.removeprefix(PREFIX).partition(":")
    try:
        builder = tfds.builder(name)
        if not builder.is_prepared():
            builder.download_and_prepare()
        dataset = builder.as_dataset(split=split or "train")
    except Exception as error:  # TFDS has no error class of its own for these.
        cause = f"TFDS cannot load this ({str(error).strip().splitlines()[0]})"
        raise InputError(cause, "Check the name, the split and TFDS_DATA_DIR", source) from None
    features = builder.info.features
    supervised = [key for key in builder.info.supervised_keys or () if isinstance(key, str)]
    names = list(dict.fromkeys([*supervised, *features]))

    def plain(value: Any, feature: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: plain(part, feature[key]) for key, part in value.items()}
        if isinstance(value, np.ndarray) and value.ndim:
            return [plain(part, getattr(feature, "feature", feature)) for part in value]
        if isinstance(feature, tfds.features.ClassLabel):
            return feature.int2str(int(value)) if value >= 0 else None
        return value.decode() if isinstance(value, bytes) else value.item()

    for example in dataset.as_numpy_iterator():
        yield {key: plain(example[key], features[key]) for key in names}
