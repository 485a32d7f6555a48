"""A spam filter that learns from your mail and tells you how good it is.

from spamfilter import SpamFilter, train

train(spam="spam.mbox", ham="inbox.mbox", model="mine.model")
print(SpamFilter.load("mine.model").classify(raw_bytes).verdict)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spamfilter.errors import SpamFilterError as SpamFilterError
    from spamfilter.evaluation.api import evaluate as evaluate
    from spamfilter.filter import Classification as Classification
    from spamfilter.filter import SpamFilter as SpamFilter
    from spamfilter.mail.context import Context as Context
    from spamfilter.model.verdicts import Verdict as Verdict
    from spamfilter.training.api import diagnose as diagnose
    from spamfilter.training.api import train as train
    from spamfilter.training.options import TrainingOptions as TrainingOptions

__version__ = "1.0.0"

# Loaded on first use, so that a command imports only what it needs.
_MODULES = ("estimators", "sources")
_HOMES = {
    "Classification": "filter",
    "Context": "mail.context",
    "SpamFilter": "filter",
    "SpamFilterError": "errors",
    "TrainingOptions": "training.options",
    "Verdict": "model.verdicts",
    "diagnose": "reports.notebook",
    "evaluate": "evaluation.api",
    "train": "training.api",
}


__all__ = sorted(_HOMES)


def __dir__() -> list[str]:
    return [*__all__, "__version__", *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"spamfilter.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'spamfilter' has no attribute {name!r}")
    return getattr(import_module(f"spamfilter.{_HOMES[name]}"), name)
