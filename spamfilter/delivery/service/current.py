"""Keep the server's model up to date with the one on disk. Workers follow the profiles."""

import asyncio
import logging
import time
from collections.abc import Callable
from pathlib import Path

from spamfilter.delivery.judgement import judge, load_filter, refresh_filter
from spamfilter.errors import ModelError
from spamfilter.filter import SpamFilter

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 1.0
_RETRY_SECONDS = 1.0
_WARM_UP = b"Content-Type: text/html\n\n<p style='color: red'>Hello</p>"


class CurrentFilter:
    """Loading happens in a thread: replaying corrections over a new model can take seconds."""

    def __init__(self, model: Path | None, on_change: Callable[[SpamFilter], None]) -> None:
        self.filter, self._on_change = load_filter(model, tolerant=True), on_change
        judge(self.filter, [_WARM_UP])  # Import now what each new worker would import again.
        self._loading: asyncio.Task[None] | None = None
        self._loading_since = 0.0
        self._retry_at = 0.0
        self._fault = ""

    async def promptly(self) -> SpamFilter:
        """The newest model or, if that is slow to load, damaged or missing, the one before."""
        if not self._loading and time.monotonic() >= self._retry_at and self._is_replaced():
            self._loading_since = time.monotonic()
            self._loading = asyncio.create_task(self._replace())
        patience = self._loading_since + _PATIENCE_SECONDS - time.monotonic()
        if self._loading and patience > 0:
            await asyncio.wait([self._loading], timeout=patience)
        return self.filter

    async def at_rest(self) -> SpamFilter:
        """The newest filter, once no thread has the corrections open.

        A process forked before then would inherit SQLite's record of locks that it does not hold.
        """
        while self._loading:
            await asyncio.wait([self._loading])
        return self.filter

    def _is_replaced(self) -> bool:
        try:
            state = self.filter.model_on_disk()
        except ModelError as error:
            self._keep(str(error))
            return False
        if state == "missing":
            self._keep(f"{self.filter.path} is gone. `spamfilter rollback starter` gives it up.")
        return state == "replaced"

    async def _replace(self) -> None:
        try:
            newest = await asyncio.to_thread(refresh_filter, self.filter)
        except Exception as error:
            self._keep(str(error))
            self._retry_at = time.monotonic() + _RETRY_SECONDS
        else:
            is_new = newest.model.checksum != self.filter.model.checksum
            self.filter, self._fault = newest, ""
            if is_new:
                self._on_change(newest)
        finally:
            self._loading = None

    def _keep(self, fault: str) -> None:
        if fault != self._fault:
            log.warning("Keeping the model in use: %s", fault)
        self._fault = fault
