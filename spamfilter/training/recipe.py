"""One choice of network, features and penalty: what a round of the loop tries."""

from dataclasses import dataclass
from typing import Literal

from spamfilter.model.network import Activation

DEFAULT_HIDDEN = (25, 15)


@dataclass(frozen=True)
class Recipe:
    """The cost is the mean loss, plus `l2 / 2m` times the squared weights and `l1 / m` times
    their absolute values, over `m` messages."""

    network: Literal["logistic", "dense", "conv"] = "logistic"
    hidden: tuple[int, ...] = ()
    activation: Activation = "relu"
    l2: float = 0.001
    l1: float = 0.0
    counts: bool = True
    fewest_messages: int = 2
    """A feature is learned from only if this many training messages have it."""
    borrowed_headers: bool = False
    """Show each spam again with a ham's headers added, as a spammer can add them."""
    ignored_origins: tuple[str, ...] = ()

    def most_columns(self, messages: int) -> int:
        """More than the most telling 20 a message made no fewer errors, and slows each step."""
        usual = max(60_000, 20 * messages if self.network == "logistic" else 0)
        return 2 * usual // self.fewest_messages

    def describe_network(self, outputs: int = 1) -> str:
        if self.network != "dense":
            return self.network
        return f"dense {'-'.join(map(str, (*self.hidden, outputs)))} {self.activation}"

    def describe(self, outputs: int = 1) -> str:
        words = [self.describe_network(outputs)]
        if self.network != "conv":
            words.append("counts" if self.counts else "presence")
        words.append(f"lambda {self.l2:g}")
        if self.l1:
            words.append(f"L1 {self.l1:g}")
        if self.fewest_messages != Recipe.fewest_messages:
            words.append(f"features in {self.fewest_messages}+ messages")
        return ", ".join(words)
