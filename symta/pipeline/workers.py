"""Run jobs in turn, in a pool of processes, or on a caller's executor."""

import os
import pickle
import signal
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from functools import partial
from multiprocessing import active_children, parent_process
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any
from uuid import uuid4

from threadpoolctl import threadpool_limits

from symta.pipeline.jobs import Job, failure
from symta.pipeline.results import Results

Outcomes = Generator[tuple[Job, Results], None, None]

IN_FLIGHT = 512  # Jobs handed to a caller's executor at a time.
WORKER_DIED = "the worker process was killed, perhaps for want of memory; run again to retry"


def outcomes_of(jobs: Iterator[Job], workers: int, executor: Executor | None) -> Outcomes:
    """Each job with its results, as they finish. Closing the generator stops the work."""
    if executor is not None:
        return _submitted(jobs, executor, IN_FLIGHT)
    if workers > 1:
        return _in_processes(jobs, workers)
    return ((job, _outcome(job)) for job in jobs)


def _outcome(result: Callable[[], Results]) -> Results:
    try:
        return result()
    except BrokenExecutor:
        return failure(WORKER_DIED)
    except Exception as error:  # One file's failure, of whatever kind, must not end the batch.
        return failure(f"{type(error).__name__}: {error}")


def _submitted(jobs: Iterator[Job], executor: Executor, window: int) -> Outcomes:
    running: dict[Future[Results], Job] = {}
    try:
        while True:
            while len(running) < window and (job := next(jobs, None)) is not None:
                try:
                    running[executor.submit(Job.__call__, job)] = job
                except BrokenExecutor:
                    yield job, failure(WORKER_DIED)
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), _outcome(future.result)
    finally:
        for future in running:
            future.cancel()


class _Spooled:
    """A result that travels by file, and unpickles as itself.

    A worker that is killed halfway through a long message leaves its pool reading for ever. A
    path is short enough to be sent in one piece.
    """

    def __init__(self, folder: str, compute: Callable[[], object]) -> None:
        self._path = Path(folder, uuid4().hex)
        self._path.write_bytes(pickle.dumps(compute()))

    def __reduce__(self) -> tuple[Callable[[Path], object], tuple[Path]]:
        return _unspooled, (self._path,)


def _unspooled(path: Path) -> object:
    data = path.read_bytes()
    path.unlink()
    return pickle.loads(data)


class _RenewedPool(Executor):
    """A process pool that starts afresh after a worker is killed."""

    def __init__(self, workers: int) -> None:
        self._workers, self._others = workers, set(active_children())
        self._spool = TemporaryDirectory(prefix="symta-")
        self._pool = ProcessPoolExecutor(workers, initializer=_prepare_worker)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        task = _Spooled, self._spool.name, partial(function, *args, **kwargs)
        try:
            return self._pool.submit(*task)
        except BrokenExecutor:
            self._pool.shutdown()
            self._pool = ProcessPoolExecutor(self._workers, initializer=_prepare_worker)
            return self._pool.submit(*task)

    def stop(self) -> None:
        for worker in set(active_children()) - self._others:
            worker.terminate()
        self._pool.shutdown()
        self._spool.cleanup()


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C, and stops the workers.
    threadpool_limits(1)
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _in_processes(jobs: Iterator[Job], workers: int) -> Outcomes:
    """A killed worker fails every job in its pool, so each of those is tried again on its own."""
    pool, suspects = _RenewedPool(workers), []
    try:
        for job, results in _submitted(jobs, pool, 2 * workers):
            if results.summary.get("reason") == WORKER_DIED:
                suspects.append(job)
            else:
                yield job, results
        yield from _submitted(iter(suspects), pool, 1)
    finally:
        pool.stop()
