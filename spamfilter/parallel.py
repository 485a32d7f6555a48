"""Apply a function to the parts of a mailbox: here, on all cores, or on a Dask cluster."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, Protocol, TypeVar

import numpy as np

from spamfilter.errors import SpamFilterError
from spamfilter.sources import Part

Result = TypeVar("Result")

_FEWEST_PARTS_FOR_A_POOL = 3
_PARTS_PER_CLUSTER_TASK = 4  # A Dask task costs several milliseconds, and a part only fifty.


class _Pending(Protocol):
    def result(self) -> Any: ...


_Submit = Callable[[Part], _Pending]
_installed: Callable[[Part], Any]


def map_parts(
    work: Callable[[Part], Result],
    parts: Iterable[Part],
    jobs: int | None = 1,
    scheduler: str | None = None,
) -> Iterator[Result]:
    """Yield `work(part)` in order. `work`, which may hold a model, goes to each worker once.

    Only a few parts are under way at a time, so memory stays flat. `jobs=None` is every core.
    """
    _keep_freed_memory()
    parts = iter(parts)
    first = list(islice(parts, _FEWEST_PARTS_FOR_A_POOL))
    jobs = jobs or available_cores()
    if not scheduler and (jobs == 1 or len(first) < _FEWEST_PARTS_FOR_A_POOL):
        yield from map(work, chain(first, parts))
        return
    with _cluster(work, scheduler) if scheduler else _pool(work, jobs) as (submit, window):
        pending: deque[_Pending] = deque()
        parts = chain(first, parts)
        for part in _joined(parts, _PARTS_PER_CLUSTER_TASK) if scheduler else parts:
            pending.append(submit(part))
            if len(pending) >= window:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _joined(parts: Iterator[Part], count: int) -> Iterator[Part]:
    for joined in parts:
        for part in islice(parts, count - 1):
            joined.pieces += part.pieces
            joined.size += part.size
            joined.count += part.count
        yield joined


def _keep_freed_memory() -> None:
    """Freeing one large block raises glibc's threshold for giving memory back to the system.

    Otherwise each batch's arrays are mapped and faulted in anew, which takes a tenth of the time.
    """
    np.empty(30_000_000, np.uint8)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def _pool(work: Callable[[Part], Any], jobs: int) -> Iterator[tuple[_Submit, int]]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    # A forked worker starts with the model loaded and NumPy imported.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(jobs, context, _install, (work,))
    try:
        yield (lambda part: pool.submit(_run_installed, part)), 4 * jobs
    except BrokenProcessPool as error:
        raise SpamFilterError(
            "A worker process was killed, perhaps for lack of memory. Try a smaller --jobs."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _install(work: Callable[[Part], Any]) -> None:
    import multiprocessing
    import signal
    import threading

    global _installed
    _installed = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends the pool on Ctrl-C.

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _run_installed(part: Part) -> Any:
    return _installed(part)


@contextmanager
def _cluster(work: Callable[[Part], Any], scheduler: str) -> Iterator[tuple[_Submit, int]]:
    import pickle
    import warnings

    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise SpamFilterError(
            "--scheduler needs Dask. Install spamfilter with its `cluster` extra."
        ) from error
    try:
        client: Any = Client(scheduler, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise SpamFilterError(
            f"No Dask scheduler answers at {scheduler}. Check the address, and that it is running."
        ) from error
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            client.wait_for_workers(1, timeout=30)
        except TimeoutError as error:
            raise SpamFilterError(f"The scheduler at {scheduler} has no workers.") from error
        # A task, not scattered data, so that the scheduler can make it again if workers die.
        shared = client.submit(pickle.loads, pickle.dumps(work), pure=False)
        window = 4 * max(2, sum(client.nthreads().values()))
        try:
            yield (lambda part: client.submit(_call, shared, part, pure=False)), window
        except KilledWorker as error:
            raise SpamFilterError("Dask workers keep dying. See their logs.") from error


def _call(work: Callable[[Part], Result], part: Part) -> Result:
    _keep_freed_memory()
    return work(part)
