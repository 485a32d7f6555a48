"""Which features a model reads. Its file records this, so later features cannot move its scores."""

from typing import NamedTuple

from spamfilter.mail.signs import IN_WORDS

HEADERS = tuple(
    "received return-path to cc reply-to sender message-id in-reply-to organization "
    "content-type content-transfer-encoding content-disposition mime-version user-agent precedence "
    "x-mailer x-priority x-msmail-priority x-mimeole importance list-id list-unsubscribe".split()
)
"""Date is not among them: it would teach when each class was collected."""

SIGNS = tuple(sorted(IN_WORDS.keys() - {"sender-established"}))
"""That one waits on the server's id, which training learns only once it has read the mail."""


class FeatureSettings(NamedTuple):
    """The defaults are what a new model reads."""

    counts: bool = False
    pairs: bool = True
    ngrams: bool = True
    stem: str | None = None
    sequences: bool = False
    """Also list the first words in order, for a convolution."""
    headers: tuple[str, ...] = HEADERS
    """Those whose words count, besides From and Subject."""
    signs: tuple[str, ...] = SIGNS
