"""Run jobs in turn, in processes of our own, or on a caller's executor."""

import os
import pickle
import signal
from collections.abc import Callable, Generator, Iterator
from concurrent import futures
from contextlib import suppress
from functools import partial
from multiprocessing import Pipe, Process, connection, parent_process
from threading import Thread
from typing import Any

from threadpoolctl import threadpool_limits

from symta.pipeline.jobs import Job, Results, failure

Outcomes = Generator[tuple[Job, Results], None, Any]

IN_FLIGHT = 512  # Jobs handed to a caller's executor at a time.
WORKER_DIED = "the worker process was killed, perhaps for want of memory; run again to retry"


def outcomes_of(jobs: Iterator[Job], workers: int, executor: futures.Executor | None) -> Outcomes:
    """Each job with its results, as they finish. Closing the generator stops the work."""
    if executor is not None:
        yield from _submitted(jobs, executor)
    elif workers > 1:
        lost = yield from _in_processes(jobs, workers)
        lost = yield from _in_processes(iter(lost), 1)  # Alone, a job has all of the memory.
        yield from ((job, failure(WORKER_DIED)) for job in lost)
    else:
        yield from ((job, _outcome(job)) for job in jobs)


def _outcome(result: Callable[[], Any]) -> Any:
    try:
        return result()
    except futures.BrokenExecutor:
        return failure(WORKER_DIED)
    except Exception as error:  # One file's failure, of whatever kind, must not end the batch.
        return failure(f"{type(error).__name__}: {error}")


def _submitted(jobs: Iterator[Job], executor: futures.Executor) -> Outcomes:
    running: dict[futures.Future[Results], Job] = {}
    try:
        while True:
            while len(running) < IN_FLIGHT and (job := next(jobs, None)):
                try:
                    running[executor.submit(Job.__call__, job)] = job
                except futures.BrokenExecutor:
                    yield job, failure(WORKER_DIED)
            if not running:
                return
            for future in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
                yield running.pop(future), _outcome(future.result)
    finally:
        for future in running:
            future.cancel()


def _in_processes(jobs: Iterator[Job], workers: int) -> Outcomes:
    """Returns the jobs whose workers were killed.

    Each worker alone holds the far end of its pipe, so the pipe ends when it dies, even halfway
    through a message. A process pool would read on for ever, and fail its other workers' jobs.
    """
    processes: list[Process] = []
    busy: dict[Any, Job] = {}
    idle, done, lost = list[Any](), list[tuple[Job, Results]](), list[Job]()
    try:
        while True:
            while len(busy) < workers and (job := next(jobs, None)):
                if not isinstance(message := _outcome(partial(pickle.dumps, job)), bytes):
                    done.append((job, message))
                    continue
                pipe = idle.pop() if idle else _started(processes)
                busy[pipe] = job
                with suppress(OSError):  # The next read will fail too.
                    pipe.send_bytes(message)
            while done:  # Only now, so that no worker waits while the caller writes these.
                yield done.pop(0)
            if not busy:
                return lost
            for pipe in list[Any](connection.wait(busy)):
                job = busy.pop(pipe)
                try:
                    done.append((job, pipe.recv()))
                    idle.append(pipe)
                except (EOFError, OSError):
                    lost.append(job)
    finally:
        for process in processes:
            process.kill()  # It has the caller's handlers, which may ignore SIGTERM.
            process.join()


def _started(processes: list[Process]) -> Any:
    near, far = Pipe()
    with far:
        (process := Process(target=_serve, args=(far,), daemon=True)).start()
    processes.append(process)
    return near


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C, and stops the workers.
    threadpool_limits(1)
    Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while message := pipe.recv_bytes():
            pipe.send(_outcome(lambda: pickle.loads(message)()))


def _exit_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)
