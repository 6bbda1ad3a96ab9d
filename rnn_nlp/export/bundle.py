"""The folder that a mobile developer gets: a model, and all that it takes to run it elsewhere."""

import json
import runpy
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from rnn_nlp.export import flatbuffer, reference_encoder
from rnn_nlp.export.convert import output_specs
from rnn_nlp.export.model import Converted, with_graph
from rnn_nlp.runtime.folder import GRAPH_FILE, ModelFolder, Quantization
from rnn_nlp.training.finetuning import carried_examples
from rnn_nlp.training.network import Signature
from rnn_nlp.training.recipe import Recipe

# The same command line ends every task's reference script.
_REFERENCE_MAIN = Path(__file__).with_name("reference_main.txt")
_GUIDE = """# {task} model for LiteRT

An app needs `model.tflite` ({size:,} bytes, quantization: {quantization}) and {shipped}.
The file has builtin operators only: {operators}.

`python reference.py "some text"` shows the whole loop, without `rnn_nlp`.
`test_vectors.json` holds text, ids and output for testing a port, and `python reference.py` checks
them. The other files make this folder a model for `rnn_nlp`, too.

## Signatures

Reach inputs and outputs by name, since their order is not fixed. A `?` is a size that the caller
chooses: it is stored as 1, so resize the input for any other. Every state starts as zeros.
"""


def write_bundle(
    recipe: Recipe[Any],
    model: ModelFolder,
    out: Path,
    quantization: Quantization,
    data: Sequence[Any],
) -> dict[str, Any]:
    """Write the folder. Gives its sizes, latency, agreement with Keras and change in scores."""
    signatures = recipe.trained_network(model).signatures()
    scored = data or carried_examples(recipe, model)[: recipe.held_out[1]]
    exact = with_graph(recipe, model, signatures, "none", scored or recipe.probes).checked()
    chosen = exact
    if quantization != "none":
        chosen = with_graph(
            recipe, model, signatures, quantization, scored or recipe.probes
        ).checked()
    graph = chosen.model.read(GRAPH_FILE)
    files = chosen.model.read_all()
    files["reference.py"] = _reference_script(recipe).encode()
    files["test_vectors.json"] = _test_vectors(recipe, chosen.model)
    if "README.md" in files and "reference.py" not in model:
        files["MODEL_CARD.md"] = files["README.md"]
    files["README.md"] = _guide(chosen, signatures, recipe.shipped).encode()
    ModelFolder(chosen.model.manifest, files).write(out)

    report = {
        "out": str(out),
        "quantization": quantization,
        "bytes": len(graph),
        "float32_bytes": len(exact.model.read(GRAPH_FILE)),
        "signatures": msgspec.to_builtins(chosen.agreement),
    }
    if scored:
        report["scores"] = recipe.predictor(chosen.model).evaluate(scored)
        report["float32_scores"] = recipe.predictor(exact.model).evaluate(scored)
    return report


def _reference_script(recipe: Recipe[Any]) -> str:
    """The task's script as one file that needs nothing from this package."""
    script, encoder, main = (
        path.read_text(encoding="utf-8")
        for path in (recipe.reference, Path(reference_encoder.__file__), _REFERENCE_MAIN)
    )
    shared = encoder.split("\n", 2)[2] + "\n"
    return script.replace(f"from {reference_encoder.__name__} import Encoder\n", shared) + main


def _test_vectors(recipe: Recipe[Any], model: ModelFolder) -> bytes:
    # The script that runs here is the package's own, never one from a model folder.
    reference = runpy.run_path(str(recipe.reference))
    with tempfile.TemporaryDirectory() as folder:
        model.write(Path(folder))
        runner = reference["Model"](Path(folder))
        vectors = [runner.run(recipe.probe_text(probe)) for probe in recipe.probes]
    lines = ",\n".join(json.dumps(vector, ensure_ascii=False) for vector in vectors)
    return f"[\n{lines}\n]\n".encode()


def _guide(converted: Converted, signatures: dict[str, Signature], shipped: str) -> str:
    manifest, graph = converted.model.manifest, converted.model.read(GRAPH_FILE)
    text = _GUIDE.format(
        task=manifest.task,
        size=len(graph),
        shipped=shipped,
        quantization=manifest.quantization,
        operators=", ".join(sorted(flatbuffer.operators(graph))),
    )
    for name, signature in signatures.items():
        text += (
            f"\n### `{name}`\n\n{signature.description}\n\n| | Name | Type | Shape |\n|-|-|-|-|\n"
        )
        for side, tensors in (("in", signature.inputs), ("out", output_specs(signature))):
            for key, (shape, dtype) in tensors.items():
                sizes = ", ".join("?" if size is None else str(size) for size in shape)
                text += f"| {side} | `{key}` | {dtype} | {sizes} |\n"
    if manifest.licence:
        text += f"\n## Licence\n\n{manifest.licence}. Credit these sources:\n\n"
        text += "".join(f"- {c.name}: {c.source} ({c.licence})\n" for c in manifest.credits)
    return text
