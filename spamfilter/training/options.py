"""What the user may choose about training. Importing this loads none of the training stack."""

import math
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

from spamfilter.errors import TrainingError
from spamfilter.evaluation.diagnosis import DEFAULT_BASELINE_ERROR
from spamfilter.features.settings import FeatureSettings
from spamfilter.model.network import Activation
from spamfilter.training.recipe import DEFAULT_HIDDEN, Recipe

_WIDEST_LAYER = 2048


@dataclass(frozen=True)
class TrainingOptions:
    """An option left as None is the loop's to choose. One that is set stays fixed."""

    network: Literal["auto", "logistic", "dense", "conv"] = "auto"
    features: Literal["presence", "count"] | None = None
    hidden: tuple[int, ...] | None = None
    activation: Activation = "relu"
    l2: float | None = None
    l1: float = 0.0
    min_messages: int | None = None
    pairs: bool = True
    ngrams: bool = True
    stem: str | None = None
    seed: int = 0
    split: tuple[float, float, float] = (60, 20, 20)
    split_by: Literal["random", "time"] = "random"
    time_budget: float | None = None
    baseline_error: float = DEFAULT_BASELINE_ERROR
    max_false_positives: float | None = None
    spam_labels: tuple[str, ...] = ()
    starter: bool = True
    """Whether the model stands on the starter, or on the given mail alone."""
    authserv_ids: tuple[str, ...] = ()

    def __new__(cls, *values: Any, **named: Any) -> "TrainingOptions":
        """Note which options were given, since one given at its default is a choice too."""
        self = super().__new__(cls)
        positional = [field.name for field in fields(cls)][: len(values)]
        vars(self)["_given"] = {*positional, *named}
        return self

    def __post_init__(self) -> None:
        hidden, budget = self.hidden, self.max_false_positives
        faults = {
            "--network takes auto, logistic, dense or conv.": self.network
            not in ("auto", "logistic", "dense", "conv"),
            "--features takes presence or count.": self.features not in (None, "presence", "count"),
            "--activation takes relu or sigmoid.": self.activation not in ("relu", "sigmoid"),
            "--hidden needs --network dense.": hidden and self.network in ("logistic", "conv"),
            f"--hidden takes layer sizes from 1 to {_WIDEST_LAYER}, such as 25,15.": hidden
            and not all(0 < units <= _WIDEST_LAYER for units in hidden),
            "--l1 and --l2 take a number from 0 to 1e12.": not all(
                0 <= penalty <= 1e12 for penalty in (self.l1, self.l2 or 0)
            ),
            "--min-messages takes 1 or more.": self.min_messages is not None
            and self.min_messages < 1,
            "--seed takes 0 or more.": self.seed < 0,
            "--split takes three shares above zero, such as 60/20/20.": len(self.split) != 3
            or not all(0 < share < math.inf for share in self.split),
            "--time-budget takes 0 or more seconds.": not (self.time_budget or 0) >= 0,
            "--baseline-error takes a rate between 0 and 50%.": not 0 < self.baseline_error < 0.5,
            "--max-false-positives takes a rate between 0 and 50%.": budget is not None
            and not 0 < budget < 0.5,
        }
        for message, is_wrong in faults.items():
            if is_wrong:
                raise TrainingError(message)

    def feature_settings(self, counts: bool) -> FeatureSettings:
        return FeatureSettings(counts, self.pairs, self.ngrams, self.stem, self.network == "conv")

    def first_recipe(self, ignored_origins: tuple[str, ...], borrowed_headers: bool) -> Recipe:
        is_dense = self.network == "dense" or bool(self.hidden)
        return Recipe(
            network="dense" if is_dense else "conv" if self.network == "conv" else "logistic",
            hidden=(self.hidden or DEFAULT_HIDDEN) if is_dense else (),
            activation=self.activation,
            l2=Recipe.l2 if self.l2 is None else self.l2,
            l1=self.l1,
            counts=self.features != "presence",
            fewest_messages=self.min_messages or Recipe.fewest_messages,
            borrowed_headers=borrowed_headers,
            ignored_origins=ignored_origins,
        )

    def chosen(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        defaults = {field.name: field.default for field in fields(self)}
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}

    def over(self, earlier: dict[str, Any]) -> "TrainingOptions":
        """These options, with an earlier training's choices where none is made now."""
        kept: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in earlier.items()
        }
        given = {name: getattr(self, name) for name in vars(self)["_given"]}
        if "network" in given:
            kept.pop("hidden", None)
        return TrainingOptions(**kept | given)
