"""Keep the server's filter up to date with the model and corrections on disk."""

import asyncio
import logging
import time
from pathlib import Path

from spamfilter.delivery.judgement import judge, load_filter, refresh_filter
from spamfilter.filter import SpamFilter

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 1.0
_RETRY_SECONDS = 1.0
_WARM_UP = b"Content-Type: text/html\n\n<p style='color: red'>Hello</p>"


class CurrentFilter:
    """Loading happens in a thread: replaying corrections over a new model can take seconds."""

    def __init__(self, model: Path | None) -> None:
        self._filter = load_filter(model)
        judge(self._filter, [_WARM_UP])  # Import now what each new worker would import again.
        self._loading: asyncio.Task[None] | None = None
        self._loading_since = 0.0
        self._retry_at = 0.0
        self._fault = ""

    async def promptly(self) -> SpamFilter:
        """The newest filter or, if that is slow to load or damaged, the one before."""
        for _ in range(2):  # A look that is under way may have begun before the latest change.
            joined = self._loading is not None
            loading = self._load()
            patience = self._loading_since + _PATIENCE_SECONDS - time.monotonic()
            if loading and patience > 0:
                await asyncio.wait([loading], timeout=patience)
            if not joined:
                break
        return self._filter

    async def at_rest(self) -> SpamFilter:
        """The newest filter, once no thread has the corrections open.

        A process forked before then would inherit SQLite's record of locks that it does not hold.
        """
        self._load()
        while self._loading:
            await asyncio.wait([self._loading])
        return self._filter

    def _load(self) -> asyncio.Task[None] | None:
        if not self._loading and time.monotonic() >= self._retry_at:
            self._loading_since = time.monotonic()
            self._loading = asyncio.create_task(self._replace())
        return self._loading

    async def _replace(self) -> None:
        try:
            newest = await asyncio.to_thread(refresh_filter, self._filter)
        except Exception as error:
            if str(error) != self._fault:
                log.warning("Keeping the model in use: %s", error)
            self._fault, self._retry_at = str(error), time.monotonic() + _RETRY_SECONDS
        else:
            if newest.model.checksum != self._filter.model.checksum:
                log.info("Loaded a new model from %s", newest.path)
            self._filter, self._fault = newest, ""
        finally:
            self._loading = None
