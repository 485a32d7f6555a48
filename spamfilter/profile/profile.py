"""`Profile`: one user's state, in one folder."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from spamfilter import home
from spamfilter.features.featurizer import in_batches
from spamfilter.model.model import Model
from spamfilter.model.verdicts import Thresholds
from spamfilter.profile.lessons import EVERY_LESSON, Choice, Label, Lesson, Outcome

# Most commands find no record, and should not wait for what reads one.
if TYPE_CHECKING:
    from spamfilter.mail.sent import Sent
    from spamfilter.profile.corrections import Corrections
    from spamfilter.profile.record import Record
    from spamfilter.profile.rules import Rules
    from spamfilter.profile.snapshots import Snapshot

_MESSAGES_PER_COMMIT = 500
_NO_CHANGE = (Outcome.ALREADY_LEARNED, Outcome.NOT_LEARNED)


class Profile:
    """Lessons and thresholds belong to a model: a named file, or else the user's own and the
    starter together. The lists and the correspondents hold for every model."""

    def __init__(self, folder: Path, named_model: Path | None = None) -> None:
        self.folder, self.named_model = folder, named_model
        self.record_path = folder / "corrections.sqlite"
        self.model_path = named_model or home.own_model(folder)
        """Where `train` saves. Until it has, the starter is in use."""
        resolved = self.model_path.resolve()
        self.scope = "" if resolved == home.own_model(folder).resolve() else ascii(str(resolved))

    def model_in_use(self) -> Path:
        return self.named_model or home.model_in_use(self.folder)

    def corrections(self, model: Model) -> "Corrections | None":
        """For judging, like `rules`: it never writes, and never waits for a writer."""
        if not self._has_record() or not model.spam_classes:
            return None
        from spamfilter.profile.corrections import Corrections

        derived = self._lessons_snapshot(model).load()
        return Corrections(model, derived) if derived else None

    def rules(self) -> "Rules | None":
        if not self._has_record():
            return None
        from spamfilter.profile.rules import Rules

        derived = self._rules_snapshot().load()
        return Rules(derived) if derived else None

    def lessons(self, choice: Choice = EVERY_LESSON) -> Iterator[Lesson]:
        """Oldest first. The record is closed between batches, so a slow caller blocks no writer."""
        with self._reading() as record:
            ids = record.chosen(self.scope, choice) if record else []
        for some in in_batches(ids):
            with self._reading() as record:
                lessons = list(record.lessons(some)) if record else []
            yield from lessons

    def counts(self, since: float = 0) -> dict[str, int]:
        with self._reading() as record:
            return {"spam": 0, "ham": 0} | (record.counts(self.scope, since) if record else {})

    def teach(
        self, model: Model, raws: Iterable[bytes], label: Label | None, teacher: str | None = None
    ) -> list[Outcome]:
        """Learn the messages under `label`, or forget them if it is None."""
        if label is None and not self._has_record():
            return [Outcome.NOT_LEARNED for _ in raws]
        raws = iter(raws)
        outcomes: list[Outcome] = []
        while batch := list(islice(raws, _MESSAGES_PER_COMMIT)):
            with self._writing() as record:
                done = [record.teach(self.scope, raw, label, teacher) for raw in batch]
                self._lessons_snapshot(model).publish(
                    record, any(did not in _NO_CHANGE for did in done)
                )
            outcomes += done
        return outcomes

    def forget(self, model: Model, choice: Choice) -> int:
        """Return how many lessons there were to forget."""
        if not self._has_record():
            return 0
        with self._writing() as record:
            ids = record.chosen(self.scope, choice)
            record.remove(ids)
            self._lessons_snapshot(model).publish(record, bool(ids))
        return len(ids)

    def refresh(self, model: Model) -> None:
        """Derive for a new model now, so that each judging need not."""
        if self._has_record() and model.spam_classes:
            with self._writing() as record:
                self._lessons_snapshot(model).publish(record, has_changed=False)
                self._rules_snapshot().publish(record, has_changed=False)

    def listed(self) -> dict[str, Label]:
        """The allow list's entries are "ham", and the block list's "spam"."""
        with self._reading() as record:
            return record.listed() if record else {}

    def set_listed(self, patterns: Iterable[str], label: Label | None) -> list[str]:
        """Put addresses or domains on a list, or take them off. Return them as they are kept."""
        from spamfilter.profile.rules import parse_pattern

        kept = [parse_pattern(pattern, label) for pattern in patterns]
        with self._changing_rules() as record:
            for pattern in kept:
                record.set_listed(pattern, label)
        return kept

    def correspondents(self) -> set[str]:
        with self._reading() as record:
            found = record.correspondence() if record else {}
        return set(found.get("recipient", ())).difference(found.get("author", ()))

    def set_sent(self, messages: "list[Sent]", is_known: bool = True) -> None:
        """Record whom these were sent to and their Message-IDs, or take that back."""
        with self._changing_rules() as record:
            for sent in messages:
                record.set_sent(sent, is_known)

    def set_thresholds(self, thresholds: Thresholds | None) -> None:
        """They overrule the model's, through later trainings too, until set to None."""
        with self._changing_rules() as record:
            record.set_thresholds(self.scope, thresholds)

    def _lessons_snapshot(self, model: Model) -> "Snapshot":
        from spamfilter.profile import corrections
        from spamfilter.profile.snapshots import Snapshot

        derive = partial(corrections.derive, model, self.scope)
        return Snapshot(
            self.record_path, f"lessons {self.scope}", corrections.made_for(model), derive
        )

    def _rules_snapshot(self) -> "Snapshot":
        from spamfilter.profile import rules
        from spamfilter.profile.snapshots import Snapshot

        return Snapshot(self.record_path, "rules", "1", rules.derive)

    @contextmanager
    def _changing_rules(self) -> Iterator["Record"]:
        with self._writing() as record:
            yield record
            self._rules_snapshot().publish(record, has_changed=True)

    def _has_record(self) -> bool:
        return os.access(self.record_path, os.F_OK)

    @contextmanager
    def _reading(self) -> Iterator["Record | None"]:
        if not self._has_record():
            yield None
            return
        from spamfilter.profile.record import reading

        with reading(self.record_path) as record:
            yield record

    @contextmanager
    def _writing(self) -> Iterator["Record"]:
        from spamfilter.profile.record import writing

        home.create(self.folder)
        with writing(self.record_path) as record:
            yield record
