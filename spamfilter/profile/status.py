"""The state of the filter: its model, its corrections, and whether retraining is due."""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from spamfilter.errors import ModelError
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
    users: int
    """How many have a profile of their own."""
    stale: int
    """Profiles whose derived state is out of date. They judge rightly, but start slowly."""
    faults: list[str]


def current_status(profile: Profile) -> Status:
    from spamfilter.profile.derived import check

    path = profile.model_in_use()
    model = load_model(path)
    card = model.card
    users = profile.users()
    site = profile.of_user(None).layer(model)
    checked = [check(one, model, site) for one in (profile, *users)]
    corrections, usable, since = {"spam": 0, "ham": 0}, {"spam": 0, "ham": 0}, 0
    with suppress(ModelError):  # `check` has reported it.
        corrections, usable = profile.counts(), profile.training_counts()
    for one in (profile, *users):
        with suppress(ModelError):
            since += sum(one.counts(0 if model.is_starter else card["trained_at"]).values())
    days = (time.time() - card["trained_at"]) / 86_400
    reason = None
    if model.is_starter:
        if min(usable.values()) >= FEWEST_CORRECTIONS_ALONE:
            reason = "due: the corrections are enough for a model of your own"
    elif since >= _CORRECTIONS_BEFORE_RETRAINING:
        reason = f"due: the model has not been trained on {since:,} corrections"
    elif days > _DAYS_BEFORE_RETRAINING:
        reason = f"due: the model is {days:.0f} days old"
    advice = "Run `spamfilter train`."
    if card.get("from_memory") or any(source == "-" for _, source in card["sources"]):
        advice = "Run `spamfilter imap --train` again, or `spamfilter train` with your mail."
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
        retraining_reason=reason and f"{reason}. {advice}",
        users=len(users),
        stale=sum(health.is_stale for health in checked),
        faults=[health.fault for health in checked if health.fault],
    )
