"""The state of the filter: its model, its corrections, and whether retraining is due."""

import time
from dataclasses import dataclass
from typing import Any

from spamfilter.model.file import load_model
from spamfilter.profile.profile import Profile

FEWEST_CORRECTIONS_ALONE = 100
"""Of each class, for corrections alone to train a better model than the corrected starter."""

_CORRECTIONS_BEFORE_RETRAINING = 50
_DAYS_BEFORE_RETRAINING = 180


@dataclass(frozen=True)
class Status:
    model: str
    starter: bool
    chosen: str
    trained_at: str
    classes: dict[str, int]
    sources: list[str]
    test: dict[str, Any]
    corrections: dict[str, int]
    corrections_since_training: int
    retraining_due: bool
    retraining_reason: str | None


def current_status(profile: Profile) -> Status:
    path = profile.model_in_use()
    model = load_model(path)
    card = model.card
    corrections = profile.counts()
    since = sum(profile.counts(0 if model.is_starter else card["trained_at"]).values())
    days = (time.time() - card["trained_at"]) / 86_400
    reason = None
    if model.is_starter:
        if min(corrections.values()) >= FEWEST_CORRECTIONS_ALONE:
            reason = "due: the corrections are enough for a model of your own"
    elif since >= _CORRECTIONS_BEFORE_RETRAINING:
        reason = f"due: the model has not been trained on {since:,} corrections"
    elif days > _DAYS_BEFORE_RETRAINING:
        reason = f"due: the model is {days:.0f} days old"
    return Status(
        model=str(path),
        starter=model.is_starter,
        chosen=card["chosen"],
        trained_at=time.strftime("%Y-%m-%d", time.localtime(card["trained_at"])),
        classes=card["classes"],
        sources=[f"{label}: {source}" if label else source for label, source in card["sources"]],
        test=card["test"],
        corrections=corrections,
        corrections_since_training=since,
        retraining_due=reason is not None,
        retraining_reason=reason and f"{reason}. Run `spamfilter train`.",
    )
