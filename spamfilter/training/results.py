"""What a training reports. Importing this loads none of the training stack."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from spamfilter.errors import TrainingError

if TYPE_CHECKING:
    from spamfilter.evaluation.diagnosis import Finding
    from spamfilter.evaluation.metrics import Performance
    from spamfilter.training.data.checks import DataWarning
    from spamfilter.training.selection.loop import Round


@dataclass(frozen=True)
class Parts:
    train: int
    cv: int
    test: int
    folds: int
    """More than one where small data made the loop use k-fold cross-validation."""


@dataclass(frozen=True)
class Suspect:
    """A message that a model which never saw it thinks is labelled wrongly."""

    source: str
    subject: str
    label: str
    likeliest: str
    probability_of_label: float
    lesson_id: int | None = None
    """If the label is a lesson's. `forget` takes its `source`."""


@dataclass(frozen=True)
class Contribution:
    """The verdicts on all the mail, once this part is added to those before it."""

    part: str
    verdicts: dict[str, dict[str, int]]


@dataclass(frozen=True)
class TrainingResult:
    """J and `test` are those of the chosen model before it was refitted on all the mail.

    With too little spam no network is trained, and the fields from `recipe` on are empty.
    """

    model: str
    """The path of the saved model."""
    chosen: str
    classes: dict[str, int]
    test: "Performance"
    thresholds: dict[str, float]
    warnings: "list[DataWarning]"
    contributions: list[Contribution]
    recipe: dict[str, Any] = field(default_factory=dict)
    parts: Parts | None = None
    rounds: "list[Round]" = field(default_factory=list)
    j_train: float | None = None
    j_cv: float | None = None
    j_test: float | None = None
    diagnosis: "Finding | None" = None
    mislabelled: list[Suspect] = field(default_factory=list)


class WorseModelError(TrainingError):
    """The new model is clearly worse than the one in use, and was not saved."""

    def __init__(self, reason: str, result: TrainingResult) -> None:
        super().__init__(f"{reason} The model in use stays. Give --force to replace it anyway.")
        self.result = result
