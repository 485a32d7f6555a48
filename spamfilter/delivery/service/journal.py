"""What happened to each message: a line in the log, and counts for Prometheus."""

import logging
import re
import time
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Counter, Histogram, Info, generate_latest

from spamfilter.delivery.service.origin import Origin
from spamfilter.filter import SpamFilter

log = logging.getLogger(__name__)

_LONGEST_FIELD = 150  # Real Message-IDs stay under it.
_USERS_NAMED = 5
_NOT_PLAIN = re.compile(r"[^!-+\--\[\]-~]")  # Spaces and commas could pass for further fields.
_REPEAT_SECONDS = 600  # A lasting fault is repeated, so that it shows in each day's log.
_BUCKETS = (0.002, 0.01, 0.05, 0.25, 1, 5, 30)


class Asked(NamedTuple):
    """A request, as far as the log describes it."""

    protocol: str
    verb: str
    size: int
    queue_id: str | None
    users: tuple[str, ...]
    started: float


class Journal:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(f"spamfilter_{name}", text, labels, registry=registry)

        self.verdicts = counter("messages", "Messages judged.", "protocol", "verdict", "reason")
        self.lessons = counter("lessons", "Requests to teach.", "label", "outcome")
        self._errors = counter("errors", "Requests that got an error.", "protocol")
        self._faults = counter("profile_faults", "Times that a profile was found unusable.")
        self.seconds = Histogram(
            "spamfilter_judging_seconds", "To a verdict.", buckets=_BUCKETS, registry=registry
        )
        self._model = Info("spamfilter_model", "The model in use.", registry=registry)
        self._warned_at: dict[str, float] = {}

    def metrics(self) -> bytes:
        return generate_latest(self._registry)

    def model(self, what: str, spam_filter: SpamFilter) -> None:
        model = spam_filter.model
        kind = "the starter" if model.is_starter else "trained"
        day = time.strftime("%Y-%m-%d %H:%M", time.localtime(model.card["trained_at"]))
        log.info("%s %s (%s, %s, checksum %s)", what, spam_filter.path, kind, day, model.checksum)
        self._model.info({"checksum": model.checksum, "starter": str(model.is_starter).lower()})

    def message(self, asked: Asked, result: str, origin: Origin, reason: str = "") -> None:
        users = "|".join(map(_field, asked.users[:_USERS_NAMED])) or "-"
        others = len(asked.users) - _USERS_NAMED
        milliseconds = 1000 * (time.monotonic() - asked.started)
        log.info(
            f"{asked.verb} {result}, {asked.size} bytes, {milliseconds:.0f} ms, "
            f"user {users}{f' and {others} more' * (others > 0)}, reason {reason or '-'}, "
            f"from {_field(origin.domain)}, queue-id {_field(asked.queue_id)}, "
            f"message-id {_field(origin.message_id)}"
        )

    def failure(self, asked: Asked, cause: str, origin: Origin) -> None:
        self._errors.labels(asked.protocol).inc()
        self.message(asked, f"error: {cause}", origin)

    def refusal(self, protocol: str, text: str) -> None:
        """Of a request that never became a message."""
        self._errors.labels(protocol).inc()
        log.info("%s %s", protocol, text)

    def fault(self, consequence: str, fault: str) -> None:
        self._faults.inc()
        now = time.monotonic()
        self._warned_at = {k: t for k, t in self._warned_at.items() if now - t < _REPEAT_SECONDS}
        if fault not in self._warned_at:
            self._warned_at[fault] = now
            log.warning("%s: %s", consequence, fault)


def _field(text: str | None) -> str:
    return _NOT_PLAIN.sub("?", text[:_LONGEST_FIELD]) if text else "-"
