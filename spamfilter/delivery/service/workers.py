"""Share jobs among processes, in batches, so that a slow or fatal one holds up only itself.

A message costs half as much in a batch, so a worker takes all that are waiting. If a batch fails
or is late, each of its jobs is done again alone, and only the one at fault fails.
"""

import asyncio
from collections import deque
from typing import Any, NamedTuple

from spamfilter.delivery.service.current import CurrentFilter
from spamfilter.delivery.service.process import Work, Worker, WorkerError
from spamfilter.features.featurizer import BATCH_SIZE

_BATCH_BYTES = 2_000_000  # Keeps an honest batch far inside `_BATCH_SECONDS`.
_BATCH_SECONDS = 1.0
_WORTH_ANOTHER_WORKER = 12  # A smaller batch loses more by its size than a second core gains.
_GATHERING_SECONDS = 0.005  # The longest that a job waits for others while a worker is free.
_RETIRING_BYTES = 4_000_000  # A parser keeps the memory of its largest message; a fork is cheap.


class _Waiting(NamedTuple):
    job: Any
    size: int
    answer: asyncio.Future[Any]
    goes_alone: bool


class Workers:
    def __init__(
        self, count: int, current: CurrentFilter, work: Work, time_limit: float | None
    ) -> None:
        """Without a time limit each job goes alone, as nothing could cut a batch short."""
        self._count, self._current, self._work, self._time_limit = count, current, work, time_limit
        self._idle: list[Worker] = []
        self._waiting: deque[_Waiting] = deque()
        self._running: set[asyncio.Task[None]] = set()
        self._timer: asyncio.TimerHandle | None = None

    def run(self, job: Any, size: int) -> asyncio.Future[Any]:
        """Its result, or a `WorkerError`."""
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(job, size, answer, self._time_limit is None))
        if len(self._waiting) in (1, _WORTH_ANOTHER_WORKER):
            # Not at once: others may have arrived in this same turn of the event loop.
            asyncio.get_running_loop().call_soon(self._dispatch)
        return answer

    async def stop(self) -> None:
        while self._running or self._waiting:
            await asyncio.sleep(_GATHERING_SECONDS)
        while self._idle:
            self._idle.pop().stop()

    def _dispatch(self, has_waited: bool = False) -> None:
        while self._waiting and len(self._running) < self._count:
            is_worth_it = len(self._waiting) >= _WORTH_ANOTHER_WORKER or not self._running
            if not (is_worth_it or has_waited):
                later = asyncio.get_running_loop().call_later
                self._timer = self._timer or later(_GATHERING_SECONDS, self._after_gathering)
                return
            task = asyncio.create_task(self._do(self._next_batch()))
            self._running.add(task)
            task.add_done_callback(self._after_batch)
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _after_gathering(self) -> None:
        self._timer = None
        self._dispatch(has_waited=True)

    def _after_batch(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        self._dispatch()

    def _next_batch(self) -> list[_Waiting]:
        batch = [self._waiting.popleft()]
        room = _BATCH_BYTES - batch[0].size
        while self._waiting and len(batch) < BATCH_SIZE and not batch[0].goes_alone:
            if (room := room - self._waiting[0].size) < 0 or self._waiting[0].goes_alone:
                break
            batch.append(self._waiting.popleft())
        return batch

    async def _do(self, batch: list[_Waiting]) -> None:
        results = await self._ask(batch)
        if isinstance(results, WorkerError) and len(batch) > 1:
            self._waiting.extendleft(one._replace(goes_alone=True) for one in reversed(batch))
            return
        if isinstance(results, WorkerError):
            if not batch[0].answer.cancelled():
                batch[0].answer.set_exception(results)
            return
        self._waiting.extendleft(reversed(batch[len(results) :]))
        for one, result in zip(batch, results, strict=False):
            if not one.answer.cancelled():
                one.answer.set_result(result)

    async def _ask(self, batch: list[_Waiting]) -> list[Any] | WorkerError:
        worker = None
        try:
            worker = await self._take()
            async with asyncio.timeout(_BATCH_SECONDS if len(batch) > 1 else self._time_limit):
                results = await worker.ask([one.job for one in batch])
        except (OSError, EOFError) as error:
            if worker:
                worker.stop()
            what = "ran out of time" if isinstance(error, TimeoutError) else "failed"
            return WorkerError(f"The worker {what}")
        if batch[0].size > _RETIRING_BYTES:
            worker.stop()
        else:
            self._idle.append(worker)
        return results

    async def _take(self) -> Worker:
        model = (await self._current.promptly()).model
        for worker in self._idle.copy():
            if worker.model is not model or worker.has_died():
                self._idle.remove(worker)
                worker.stop()
        return self._idle.pop() if self._idle else Worker(await self._current.at_rest(), self._work)
