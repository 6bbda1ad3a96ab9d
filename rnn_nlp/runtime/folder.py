"""The model folder: data files, and a manifest that vouches for them."""

import contextlib
import gzip
import hashlib
import io
import os
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import numpy as np
import safetensors.numpy

from rnn_nlp.errors import InputError
from rnn_nlp.runtime.settings import NetworkSettings

FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"
GRAPH_FILE = "model.tflite"
WEIGHTS_FILE = "weights.safetensors"
REHEARSAL_FILE = "rehearsal.json.gz"
# Beside the package, both in a checkout and where a wheel installs it.
READY_MODELS = Path(__file__).parents[2] / "saved_models"

Quantization = Literal["int8", "float16", "none"]
Files = dict[str, bytes]
Scores = dict[str, float]
Weights = dict[str, np.ndarray]
Kind = TypeVar("Kind")
_MOST_UNPACKED_BYTES = 256_000_000
_MOST_MANIFEST_BYTES = 10_000_000
_MOST_FILE_BYTES = 2**31
# No separator and no leading dot, so a name cannot lead out of the folder.
_FileName = Annotated[str, msgspec.Meta(pattern=r"\A\w[\w.-]*\Z")]


class Credit(msgspec.Struct):
    """A source that a model learned from."""

    name: str
    source: str
    licence: str


class Manifest(msgspec.Struct, kw_only=True):
    """All about a model but its large files. `docs/model-format.md` describes each field."""

    format_version: int = FORMAT_VERSION
    task: str
    settings: dict[str, Any]
    quantization: Quantization | None = None
    training: dict[str, float] = {}
    fingerprint: str | None = None
    scores: dict[str, Scores] = {}
    licence: str | None = None
    credits: list[Credit] = []
    files: dict[_FileName, str] = {}


class _Version(msgspec.Struct):
    format_version: int


class ModelFolder:
    """A manifest and its files, read from disk or about to be written."""

    def __init__(self, manifest: Manifest, files: Path | Files) -> None:
        self.manifest = manifest
        self._files = files
        self.name = str(files) if isinstance(files, Path) else "the new model"

    @classmethod
    def open(cls, model: str | os.PathLike[str], task: str | None = None) -> "ModelFolder":
        """Open a folder, or the ready model of that name."""
        path = Path(model)
        if not (path / MANIFEST_FILE).is_file():
            if model not in (ready := ready_models()):
                remedy = f"Give a finished model's folder, or one of: {', '.join(ready)}"
                raise InputError("there is no model here", remedy, path)
            path = READY_MODELS / model
        try:
            text = _read(path / MANIFEST_FILE, _MOST_MANIFEST_BYTES)
            version = msgspec.json.decode(text, type=_Version).format_version
            if version > FORMAT_VERSION:
                raise InputError(
                    f"this model has the newer format {version}", "Upgrade rnn_nlp", path
                )
            manifest = msgspec.json.decode(text, type=Manifest)
        except (msgspec.DecodeError, UnicodeError, OSError, RecursionError) as error:
            raise InputError(f"its manifest is damaged ({error})", "Copy it again", path) from None
        if task and manifest.task != task:
            cause = f"this model is for {manifest.task}, not {task}"
            raise InputError(cause, f"Use it with apps.{manifest.task}", path)
        return cls(manifest, path.absolute())

    def __contains__(self, name: str) -> bool:
        return name in (self.manifest.files if isinstance(self._files, Path) else self._files)

    def read(self, name: str) -> bytes:
        """A file's content, checked against its hash."""
        if not isinstance(self._files, Path):
            return self._files[name]
        path = self._files / name
        if name == GRAPH_FILE and name not in self:
            remedy = (
                f"Where TensorFlow is installed, run apps.export --model {self._files} --out DIR"
            )
            raise InputError("this model is not converted to TFLite yet", remedy, self._files)
        if name not in self or not path.is_file():
            raise InputError("this file of the model is missing", "Copy the model again", path)
        content = _read(path, _MOST_FILE_BYTES)
        if hashlib.sha256(content).hexdigest() != self.manifest.files[name]:
            raise InputError("this file is truncated or changed", "Copy the model again", path)
        return content

    def read_all(self) -> Files:
        names = self.manifest.files if isinstance(self._files, Path) else self._files
        return {name: self.read(name) for name in names}

    def weights(self, name: str = WEIGHTS_FILE) -> Weights:
        try:
            weights = safetensors.numpy.load(self.read(name))
        except (safetensors.SafetensorError, KeyError) as error:
            raise self.damaged(name, error) from None
        # Otherwise a few bytes of settings could have a network of many gigabytes built.
        size = self.settings(NetworkSettings)
        least = (size.vocab + size.layers * size.width) * size.width // 2
        if name == WEIGHTS_FILE and sum(part.size for part in weights.values()) < least:
            raise self.damaged(name, "it does not fit the settings")
        return weights

    def unpack(self, name: str, kind: type[Kind]) -> Kind:
        """The content of a file that `pack` made."""
        packed = io.BytesIO(self.read(name))
        try:
            text = gzip.GzipFile(fileobj=packed).read(_MOST_UNPACKED_BYTES)
            return msgspec.json.decode(text, type=kind)
        except (OSError, EOFError, zlib.error, UnicodeError, msgspec.DecodeError) as error:
            raise self.damaged(name, error) from None

    def damaged(self, name: str, reason: object) -> InputError:
        return InputError(f"its {name} is damaged ({reason})", "Copy the model again", self.name)

    def settings(self, kind: type[Kind]) -> Kind:
        try:
            return msgspec.convert(self.manifest.settings, kind)
        except msgspec.ValidationError as error:
            cause = f"its settings are damaged ({error})"
            raise InputError(cause, "Copy the model again", self.name) from None

    def write(self, folder: Path) -> None:
        """Nothing is replaced until all is on the disk, and the manifest goes last."""
        files = self.read_all()
        manifest = msgspec.structs.replace(self.manifest, files=_hashes(files))
        files[MANIFEST_FILE] = msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
        folder.mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as stack:
            staged = {n: stack.enter_context(_staged(folder / n, c)) for n, c in files.items()}
            # That of a stopped run, which would not vouch for the new files.
            (folder / MANIFEST_FILE).unlink(missing_ok=True)
            for name, partial in staged.items():
                partial.replace(folder / name)


def ready_models() -> list[str]:
    return sorted(path.parent.name for path in READY_MODELS.glob(f"*/{MANIFEST_FILE}"))


def pack(value: Any) -> bytes:
    """Gzipped JSON."""
    return gzip.compress(msgspec.json.encode(value), 6, mtime=0)


def _read(path: Path, most: int) -> bytes:
    if path.stat().st_size > most:
        raise InputError(f"this is larger than the limit of {most:,} bytes", "Copy it again", path)
    return path.read_bytes()


def _hashes(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files)}


def write_atomically(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Whatever happens, `path` holds either what it did or all of `content`."""
    with _staged(path, content, mode) as partial:
        partial.replace(path)


@contextlib.contextmanager
def _staged(path: Path, content: bytes, mode: int = 0o666) -> Iterator[Path]:
    """A hidden file beside `path`, which is removed unless it has been moved."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.unlink(missing_ok=True)
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield partial
    except OSError as error:
        cause = f"this cannot be written ({error.strerror})"
        raise InputError(cause, "Check the free space and the permissions", path) from None
    finally:
        partial.unlink(missing_ok=True)
