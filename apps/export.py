"""Write a model as TFLite, with all that a mobile developer needs to run it.

Example: `python -m apps.export --model translate_en_de --out for_the_app`
"""

import sys
from pathlib import Path

import rnn_nlp
from rnn_nlp.cli.command import Json, new_app, run, show
from rnn_nlp.runtime.folder import Quantization

app = new_app("export", __doc__)


@app.default
def export(
    *,
    model: str,
    out: Path,
    quantize: Quantization = "int8",
    data: str | None = None,
    as_json: Json = False,
) -> None:
    """Export a model.

    Args:
        model: A model folder, or a ready model's name.
        out: A new folder for the export.
        quantize: How to store the weights (default int8).
        data: Test data, to report what quantization costs in the task's own scores.
    """
    show(rnn_nlp.export_model(model, out, quantize=quantize, data=data or ()), as_json)


if __name__ == "__main__":
    sys.exit(run(app))
