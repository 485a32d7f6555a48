"""Which features a model reads. Its file records this, so later features cannot move its scores."""

from typing import NamedTuple

HEADERS = tuple(
    "received return-path to cc reply-to sender message-id in-reply-to organization "
    "content-type content-transfer-encoding content-disposition mime-version user-agent precedence "
    "x-mailer x-priority x-msmail-priority x-mimeole importance list-id list-unsubscribe".split()
)
"""Date is not among them: it would teach when each class was collected."""

SIGNS = tuple(
    "broken-base64 form hidden-text images-without-text invisible-characters "
    "link-host-encoded link-names-other-domain link-to-number link-with-user-name "
    "look-alike-letters much-hidden-text name-shows-other-address reply-to-differs stray-marks "
    "styled-letters subject-in-capitals wrong-boundary".split()
)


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
