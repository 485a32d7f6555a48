"""How the parts of a score are added up."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.model.verdicts import Doubles, Thresholds


class Blend(NamedTuple):
    own: float = 1.0
    starter: float = 0.0
    known_sender: float = 0.0
    offset: float = 0.0
    objects_below: float | None = None
    """Set for a network that saw little spam, and so cannot know its other kinds. What the starter
    calls spam then stays spam, unless the sender is known or the network scores it under this."""
    damping: float = 1.0
    """Multiplies a score that leans to spam."""

    def of(self, own: Doubles, starter: Doubles, is_known_sender: NDArray[np.bool_]) -> Doubles:
        credit = self.known_sender * is_known_sender
        scores = self.own * own + self.starter * starter + credit + self.offset
        if self.objects_below is None:
            return np.where(scores > 0, self.damping * scores, scores)
        standing = starter + credit + np.minimum(0, own - self.objects_below)
        return np.where(standing >= Thresholds().spam_from, np.maximum(scores, standing), scores)
