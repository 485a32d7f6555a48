"""Which of the site's and the users' lessons the model that they all share is trained on."""

from collections import defaultdict
from statistics import median_low

from spamfilter.profile.lessons import Label

Taught = dict[str | None, list[tuple[int, bytes, Label]]]
"""For each user, and under None for the site: the id, fingerprint and label of each lesson."""

_ALWAYS_TAKEN = 100  # Of each class from a user: as many as a training on lessons alone needs.
_TIMES_THE_MEDIAN = 2  # Room for the keener half, while one bulk import cannot drown the rest.


def pooled(taught: Taught) -> dict[str | None, dict[int, Label]]:
    """All of the site's lessons, and each user's newest, with each message once.

    The site's word on a message is final. One that users disagree about is a matter of taste,
    and is left out: each of them keeps their own lesson on top of the model.
    """
    labels: dict[bytes, set[Label]] = defaultdict(set)
    for lessons in taught.values():
        for _, fingerprint, label in lessons:
            labels[fingerprint].add(label)
    chosen: dict[str | None, dict[int, Label]] = {user: {} for user in taught}
    chosen[None] = {number: label for number, _, label in taught[None]}
    settled = {fingerprint for _, fingerprint, _ in taught[None]}
    settled.update(fingerprint for fingerprint, given in labels.items() if len(given) > 1)
    for side in ("spam", "ham"):
        offered = {user: [x for x in lessons if x[2] == side] for user, lessons in taught.items()}
        # The site counts even with none, or a sole teacher would be their own median.
        usual = median_low(len(some) for user, some in offered.items() if some or user is None)
        most = max(_ALWAYS_TAKEN, _TIMES_THE_MEDIAN * usual)
        for user, lessons in offered.items():
            newest = sorted((x for x in lessons if x[1] not in settled), reverse=True)[:most]
            chosen[user].update((number, label) for number, _, label in newest)
            settled.update(fingerprint for _, fingerprint, _ in newest)
    return chosen
