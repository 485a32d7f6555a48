"""The two snapshots of a profile: how each is made, read into a layer, and checked."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from spamfilter.errors import ModelError
from spamfilter.model.model import Model
from spamfilter.profile import corrections, rules
from spamfilter.profile.layer import Layer
from spamfilter.profile.record import reading
from spamfilter.profile.snapshots import Loaded, Snapshot

if TYPE_CHECKING:
    from spamfilter.profile.profile import Profile

_IDS_NAMED = 20  # More would not be typed; a store that lost so many is better restored.


class Health(NamedTuple):
    is_stale: bool = False
    fault: str | None = None


def lessons_snapshot(profile: "Profile", model: Model, site: Layer | None = None) -> Snapshot:
    """`site` spares reading the site's layer again, where this is a user's profile."""
    beneath = (site or profile.of_user(None).layer(model)).corrections if profile.user else None
    derive = partial(
        corrections.derive, model, profile.scope, beneath=beneath, is_small=bool(profile.user)
    )
    topic, stands_on = f"lessons {profile.scope}", beneath.checksum if beneath else None
    return Snapshot(profile.record_path, topic, corrections.made_for(model), derive, stands_on)


def rules_snapshot(profile: "Profile") -> Snapshot:
    return Snapshot(profile.record_path, "rules", "1", rules.derive)


def read_layer(profile: "Profile", model: Model, site: Layer | None) -> Layer:
    lessons = lessons_snapshot(profile, model, site).load() if model.spam_classes else Loaded({})
    lists = rules_snapshot(profile).load()
    taught = corrections.Corrections(model, lessons.arrays) if lessons.arrays else None
    lost = _lost(profile, taught.damaged) if taught else None
    return Layer(
        corrections=taught,
        rules=rules.Rules(lists.arrays) if lists.arrays else None,
        faults=tuple(dict.fromkeys(filter(None, (lessons.fault, lists.fault, lost)))),
        is_stale=lessons.is_stale or lists.is_stale,
    )


def check(profile: "Profile", model: Model, site: Layer) -> Health:
    """Read the whole record, which judging never does."""
    try:
        ids, is_stale = [], False
        if profile.has_record():
            with reading(profile.record_path) as record:
                if not record:
                    return Health()
                record.check_pages()
                ids = [number for number, _, _ in record.labels(profile.scope)]
                lessons, lists = lessons_snapshot(profile, model, site), rules_snapshot(profile)
                is_stale = bool(
                    (ids and model.spam_classes and lessons.is_stale(record))
                    or (rules.derive(record, None) and lists.is_stale(record))
                )
        lost = set(ids).difference(lesson.id for lesson in profile.lessons())
    except ModelError as error:
        return Health(fault=str(error))
    return Health(is_stale, _lost(profile, sorted(lost)))


def _lost(profile: "Profile", ids: list[int]) -> str | None:
    if not ids:
        return None
    named = ",".join(map(str, ids[:_IDS_NAMED]))
    return (
        f"{len(ids):,} lesson(s) in {profile.record_path} are damaged. Restore the file, or run "
        f"`spamfilter forget --id {named}`{' with their --user' if profile.user else ''}."
    )
