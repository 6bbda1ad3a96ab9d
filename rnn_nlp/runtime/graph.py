"""Calls to the named signatures of a TFLite file."""

import contextlib
import queue
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from rnn_nlp import machine
from rnn_nlp.errors import InputError
from rnn_nlp.messages import native_logs_hidden

Arrays = dict[str, np.ndarray]
Job = TypeVar("Job")
Result = TypeVar("Result")


class Session:
    """One interpreter, for one thread at a time."""

    def __init__(self, content: bytes) -> None:
        try:
            self._interpreter = Interpreter(model_content=content, num_threads=1)
            self._interpreter.allocate_tensors()
        except (ValueError, RuntimeError) as error:
            raise InputError(f"LiteRT refuses the model ({error})", "Export it again") from None
        names = self._interpreter.get_signature_list()
        self._runners = {name: self._interpreter.get_signature_runner(name) for name in names}
        self._inputs = {name: run.get_input_details() for name, run in self._runners.items()}

    def __call__(self, signature: str, **inputs: np.ndarray) -> Arrays:
        try:
            outputs: Arrays = self._runners[signature](**inputs)
        except (KeyError, ValueError, RuntimeError) as error:
            raise _unfit(error) from None
        return outputs

    def zero_state(self, signature: str, batch: int) -> np.ndarray:
        return np.zeros((batch, self.width(signature, "state")), np.float32)

    def width(self, signature: str, name: str) -> int:
        try:
            return int(self._inputs[signature][name]["shape"][-1])
        except KeyError as error:
            raise _unfit(error) from None


def _unfit(error: Exception) -> InputError:
    cause = f"the model's TFLite file does not fit its other files ({error})"
    return InputError(cause, "Export or copy the model again")


class Graph:
    """A TFLite file that any number of threads may call."""

    def __init__(self, content: bytes, open_session: Callable[[bytes], Session] = Session) -> None:
        self.content = content
        self._open_session = open_session
        self._idle: queue.SimpleQueue[Session] = queue.SimpleQueue()
        # LiteRT announces its delegate once, with the first interpreter.
        with native_logs_hidden():
            self._idle.put(open_session(content))

    def own_session(self) -> Session:
        """A session that the caller keeps."""
        try:
            return self._idle.get_nowait()
        except queue.Empty:
            return self._open_session(self.content)

    @contextlib.contextmanager
    def session(self) -> Iterator[Session]:
        session = self.own_session()
        try:
            yield session
        finally:
            self._idle.put(session)

    def map(self, work: Callable[[Session, Job], Result], jobs: Sequence[Job]) -> list[Result]:
        """Do the jobs on all cores. Steps are too small to split, so each core takes whole jobs."""

        def run(job: Job) -> Any:
            with self.session() as session:
                return work(session, job)

        if len(jobs) <= 1:
            return [run(job) for job in jobs]
        threads = ThreadPoolExecutor(machine.cores())
        try:
            return list(threads.map(run, jobs))
        finally:
            threads.shutdown(cancel_futures=True)
