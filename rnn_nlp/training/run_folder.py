"""The output folder while a run lasts: its lock and its checkpoint."""

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from rnn_nlp.errors import InputError
from rnn_nlp.runtime.folder import (
    FORMAT_VERSION,
    MANIFEST_FILE,
    Files,
    ModelFolder,
    write_atomically,
)
from rnn_nlp.training.plan import Plan

CHECKPOINT_FILE = "checkpoint.safetensors"


class Check(msgspec.Struct):
    """One point of the learning curve."""

    seconds: float
    epochs: float
    train_loss: float
    valid_loss: float | None


class Position(msgspec.Struct):
    """How far a run has come."""

    epoch: int = 0
    batch: int = 0
    step: int = 0
    seconds: float = 0.0
    # The share of the budget that is spent.
    progress: float = 0.0
    losses_since_check: list[float] = []
    checks: list[Check] = []
    best_check: int = 0


class Record(msgspec.Struct, kw_only=True):
    """A checkpoint without its arrays."""

    format_version: int = FORMAT_VERSION
    # A hash of the data and the options, to tell whether a resumed run is the same one.
    fingerprint: str
    settings: dict[str, Any]
    plan: Plan
    # Each worker's parts of a batch.
    shards: int
    workers: int = 1
    position: Position


@dataclass
class Checkpoint:
    """All that a run needs to go on, besides its data."""

    record: Record
    # The tokenizer, and whatever else the task made from the data.
    assets: Files
    engine: dict[str, np.ndarray]
    best: dict[str, np.ndarray]

    def save(self, folder: Path) -> None:
        write_atomically(folder / CHECKPOINT_FILE, self.to_bytes())

    def to_bytes(self) -> bytes:
        assets = {name: np.frombuffer(content, np.uint8) for name, content in self.assets.items()}
        groups = {"assets": assets, "engine": self.engine, "best": self.best}
        arrays = {f"{group}/{k}": v for group, named in groups.items() for k, v in named.items()}
        metadata = {"record": msgspec.json.encode(self.record).decode()}
        return safetensors.numpy.save(arrays, metadata)

    def use_workers(self, count: int) -> None:
        """With another number of workers the rows are dealt anew, so their states start afresh."""
        if count != self.record.workers:
            self.record.workers = count
            self.engine = {k: v for k, v in self.engine.items() if not k.startswith("carry/")}

    @classmethod
    def from_bytes(cls, content: bytes) -> "Checkpoint":
        # Safetensors only reads metadata from a file.
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, CHECKPOINT_FILE)).write_bytes(content)
            return cls._read(path)

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint | None":
        path = folder / CHECKPOINT_FILE
        return cls._read(path) if path.exists() else None

    @classmethod
    def _read(cls, path: Path) -> "Checkpoint":
        groups: dict[str, dict[str, np.ndarray]] = {"assets": {}, "engine": {}, "best": {}}
        try:
            with safetensors.safe_open(path, "numpy") as file:
                record = msgspec.json.decode((file.metadata() or {})["record"], type=Record)
                for key in file.keys():  # noqa: SIM118 (not a dict)
                    group, name = key.split("/", 1)
                    groups[group][name] = file.get_tensor(key)
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            cause = f"this checkpoint is damaged ({error})"
            raise InputError(cause, "Delete it to start afresh", path) from None
        if record.format_version > FORMAT_VERSION:
            raise InputError("this checkpoint has a newer format", "Upgrade rnn_nlp", path)
        assets = {name: array.tobytes() for name, array in groups["assets"].items()}
        return cls(record, assets, groups["engine"], groups["best"])


@contextlib.contextmanager
def claimed(folder: Path, *, resume: bool = False) -> Iterator[None]:
    """Hold `folder` for one run. It must be new or empty, or hold the run to resume."""
    lock_file = folder / ".lock"
    lock = filelock.FileLock(lock_file, timeout=0)
    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError("another run is writing here", "Choose another --out", folder) from None
    except OSError as error:
        cause = f"this cannot be the output folder ({error.strerror})"
        raise InputError(cause, "Choose another --out", folder) from None
    try:
        _require_free(folder, resume)
        yield
    finally:
        lock.release()
        with contextlib.suppress(OSError):
            lock_file.unlink(missing_ok=True)
            if is_new:
                folder.rmdir()


def finished_run(folder: Path) -> str | None:
    """The fingerprint of the run that ended in this folder, if one did."""
    if (folder / CHECKPOINT_FILE).exists() or not (folder / MANIFEST_FILE).exists():
        return None
    return ModelFolder.open(folder).manifest.fingerprint or ""


def already_finished(folder: Path) -> InputError:
    remedy = "Choose another --out, or delete it. To train it further, use finetune --model"
    return InputError("this folder holds a finished model", remedy, folder)


def _require_free(folder: Path, resume: bool) -> None:
    names = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
    if MANIFEST_FILE in names and CHECKPOINT_FILE not in names:
        # A run may have been killed after its last write, which only its data can tell.
        if resume:
            return
        raise already_finished(folder)
    if CHECKPOINT_FILE in names and not resume:
        remedy = "Go on with the same command and --resume, or choose another --out"
        raise InputError("this folder holds an unfinished run", remedy, folder)
    if names and CHECKPOINT_FILE not in names:
        raise InputError("this folder holds other files", "Choose a new or empty --out", folder)
