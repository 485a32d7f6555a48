"""`Profile`: one user's state, in one folder."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from spamfilter import home
from spamfilter.model.model import Model
from spamfilter.profile.lessons import Label, Lesson, Outcome

# Most commands find no record, and should not wait for what reads one.
if TYPE_CHECKING:
    from spamfilter.profile.corrections import Corrections
    from spamfilter.profile.record import Record
    from spamfilter.profile.snapshots import Snapshot

_MESSAGES_PER_COMMIT = 500
_NO_CHANGE = (Outcome.ALREADY_LEARNED, Outcome.NOT_LEARNED)


class Profile:
    """Lessons belong to a model: a named file, or else the user's own and the starter together."""

    def __init__(self, folder: Path, named_model: Path | None = None) -> None:
        self.folder, self.named_model = folder, named_model
        self.record_path = folder / "corrections.sqlite"
        self.model_path = named_model or home.own_model(folder)
        """Where `train` saves. Until it has, the starter is in use."""
        resolved = self.model_path.resolve()
        self._scope = "" if resolved == home.own_model(folder).resolve() else ascii(str(resolved))

    def model_in_use(self) -> Path:
        return self.named_model or home.model_in_use(self.folder)

    def corrections(self, model: Model) -> "Corrections | None":
        """What judging needs. This never writes, and never waits for a writer."""
        if not self._has_record() or not model.spam_classes:
            return None
        from spamfilter.profile.corrections import Corrections

        return Corrections.of(model, self._snapshot(model).load())

    def lessons(self) -> Iterator[Lesson]:
        """Oldest first."""
        with self._reading() as record:
            if record:
                yield from record.lessons(sorted(row[0] for row in record.labels(self._scope)))

    def counts(self, since: float = 0) -> dict[str, int]:
        with self._reading() as record:
            return {"spam": 0, "ham": 0} | (record.counts(self._scope, since) if record else {})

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
                done = [record.teach(self._scope, raw, label, teacher) for raw in batch]
                self._snapshot(model).publish(record, any(did not in _NO_CHANGE for did in done))
            outcomes += done
        return outcomes

    def refresh(self, model: Model) -> None:
        """Derive for a new model now, so that each judging need not."""
        if self._has_record() and model.spam_classes:
            with self._writing() as record:
                self._snapshot(model).publish(record, has_changed=False)

    def _snapshot(self, model: Model) -> "Snapshot":
        from spamfilter.profile import corrections
        from spamfilter.profile.snapshots import Snapshot

        derive = partial(corrections.derive, model, self._scope)
        return Snapshot(
            self.record_path, f"lessons {self._scope}", corrections.made_for(model), derive
        )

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
