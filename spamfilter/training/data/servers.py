"""Learn the id under which the user's own server reports on SPF, DKIM and DMARC."""

from collections import Counter

import numpy as np

from spamfilter.mail.sender.signs import vouched_signs
from spamfilter.model.model import Model
from spamfilter.training.data.examples import Example

_NEWEST = 300  # A server may have begun to report only lately.
_LEAST_SHARE = 0.8  # The rest is mail that never left the server.
_FEWEST_DOMAINS = 5  # One busy sender's own relay is not the user's server.


def learn_server_ids(ham: list[Example]) -> tuple[str, ...]:
    """A server that reports at all does so on nearly all mail, above whatever a sender wrote."""
    times = np.nan_to_num([example.time for example in ham])
    senders = [ham[at].sender for at in np.argsort(times, kind="stable")[-_NEWEST:]]
    # The large providers are known by their Received headers, and must not be trusted without.
    others = [s for s in senders if not (s.authentication and s.authentication.is_from_provider)]
    reports = [
        (s.authentication.server, s.site.domain) for s in others if s.authentication and s.site
    ]
    return tuple(
        server
        for server, count in Counter(server for server, _ in reports).items()
        if server
        and count >= _LEAST_SHARE * len(others)
        and len({domain for by, domain in reports if by == server}) >= _FEWEST_DOMAINS
    )


def vouched_for(example: Example, server_ids: tuple[str, ...], starter: Model) -> Example:
    """The example as it would have been read, had the ids been known."""
    signs = () if example.is_vouched_for else vouched_signs(example.sender, server_ids)
    gain = sum(starter.sign_weights.get(name, 0) for name in signs)
    return example._replace(starter_score=example.starter_score + gain) if gain else example
