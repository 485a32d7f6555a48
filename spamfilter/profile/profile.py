"""`Profile`: one user's state, in one folder."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from spamfilter import home
from spamfilter.errors import ModelError
from spamfilter.features.featurizer import in_batches
from spamfilter.model.model import Model
from spamfilter.model.verdicts import Thresholds
from spamfilter.profile.layer import Layer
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
    starter together. The lists and the correspondents hold for every model.

    With `user`, it is that person's part of the site in `folder`, whose model they share."""

    def __init__(
        self, folder: Path, named_model: Path | None = None, user: str | None = None
    ) -> None:
        self.folder, self.named_model = folder, named_model
        self.model_path = named_model or home.own_model(folder)
        """Where `train` saves. Until it has, the starter is in use."""
        resolved = self.model_path.resolve()
        self.scope = "" if resolved == home.own_model(folder).resolve() else ascii(str(resolved))
        self._belong_to(user)

    def of_user(self, user: str | None) -> "Profile":
        """Another user's at the same site or, for None, the site's own."""
        other = copy(self)
        other._belong_to(user)
        return other

    def users(self) -> "list[Profile]":
        """Those that lie on top of this one: every user's for the site, and none for a user."""
        if self.user:
            return []
        from spamfilter.profile.users import user_names

        return [self.of_user(name) for name in user_names(self.folder)]

    def model_in_use(self) -> Path:
        return self.named_model or home.model_in_use(self.folder)

    def layer(self, model: Model, site: Layer | None = None) -> Layer:
        """For judging: it never writes, never waits for a writer, and reads past damage."""
        stamp = home.stamp(self.record_path)
        if not self.has_record():
            return Layer(stamp)
        from spamfilter.profile.derived import read_layer

        return read_layer(self, model, site)._replace(stamp=stamp)

    def corrections(self, model: Model) -> "Corrections | None":
        layer = self.layer(model)
        if layer.faults:
            raise ModelError(layer.faults[0])
        return layer.corrections

    def rules(self) -> "Rules | None":
        if not self.has_record():
            return None
        from spamfilter.profile.rules import Rules

        derived, _, fault = self._rules_snapshot().load()
        if fault:
            raise ModelError(fault)
        return Rules(derived) if derived else None

    def lessons(self, choice: Choice = EVERY_LESSON) -> Iterator[Lesson]:
        """Oldest first. The record is closed between batches, so a slow caller blocks no writer."""
        with self._reading() as record:
            ids = record.chosen(self.scope, choice) if record else []
        yield from self._lessons(ids)

    def training_lessons(self) -> Iterator[Lesson]:
        """The site's and its users', as `pooling` chooses. A damaged user's are passed over."""
        for user, chosen in self._pooled().items():
            yield from self.of_user(user or self.user)._lessons(sorted(chosen))

    def training_counts(self) -> dict[str, int]:
        labels = [label for chosen in self._pooled().values() for label in chosen.values()]
        return {label: labels.count(label) for label in ("spam", "ham")}

    def counts(self, since: float = 0) -> dict[str, int]:
        with self._reading() as record:
            return {"spam": 0, "ham": 0} | (record.counts(self.scope, since) if record else {})

    def teach(
        self, model: Model, raws: Iterable[bytes], label: Label | None, teacher: str | None = None
    ) -> list[Outcome]:
        """Learn the messages under `label`, or forget them if it is None."""
        model.check_has_spam_class()
        if label is None and not self.has_record():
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
        if not self.has_record():
            return 0
        with self._writing() as record:
            ids = record.chosen(self.scope, choice)
            record.remove(ids)
            self._lessons_snapshot(model).publish(record, bool(ids))
        return len(ids)

    def refresh(self, model: Model) -> None:
        """Derive for a new model now, so that each judging need not."""
        if self.has_record() and model.spam_classes:
            with self._writing() as record:
                self._lessons_snapshot(model).publish(record, has_changed=False)
                self._rules_snapshot().publish(record, has_changed=False)

    def refresh_all(self, model: Model) -> list[str]:
        """This one and its users'. Return what went wrong with any of those."""
        self.refresh(model)
        faults = []
        for profile in self.users():
            try:
                profile.refresh(model)
            except ModelError as error:
                faults.append(str(error))
        return faults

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

    def _belong_to(self, user: str | None) -> None:
        self.user, folder = user, self.folder
        if user is not None:
            from spamfilter.profile.users import user_folder, user_name

            self.user = user_name(user)
            folder = user_folder(self.folder, self.user)
        self.record_path = folder / "corrections.sqlite"

    def _lessons(self, ids: list[int]) -> Iterator[Lesson]:
        for some in in_batches(ids):
            with self._reading() as record:
                lessons = list(record.lessons(some)) if record else []
            yield from (lesson._replace(user=self.user) for lesson in lessons)

    def _pooled(self) -> dict[str | None, dict[int, Label]]:
        from spamfilter.profile.pooling import Taught, pooled

        with self._reading() as record:
            taught: Taught = {None: record.labels(self.scope) if record else []}
        for profile in self.users():
            with suppress(ModelError), profile._reading() as record:
                taught[profile.user] = record.labels(self.scope) if record else []
        return pooled(taught)

    def _lessons_snapshot(self, model: Model) -> "Snapshot":
        from spamfilter.profile.derived import lessons_snapshot

        return lessons_snapshot(self, model)

    def _rules_snapshot(self) -> "Snapshot":
        from spamfilter.profile.derived import rules_snapshot

        return rules_snapshot(self)

    @contextmanager
    def _changing_rules(self) -> Iterator["Record"]:
        with self._writing() as record:
            yield record
            self._rules_snapshot().publish(record, has_changed=True)

    def has_record(self) -> bool:
        if os.access(self.record_path, os.F_OK):
            return True
        # One that root made, and we may not enter, must be reported and not taken for empty.
        folders = self.record_path.parents[:2] if self.user else ()
        return any(os.access(x, os.F_OK) and not os.access(x, os.X_OK) for x in folders)

    @contextmanager
    def _reading(self) -> Iterator["Record | None"]:
        if not self.has_record():
            yield None
            return
        from spamfilter.profile.record import reading

        with reading(self.record_path) as record:
            yield record

    @contextmanager
    def _writing(self) -> Iterator["Record"]:
        from spamfilter.profile.record import writing

        home.create(self.folder)
        for folder in reversed(self.record_path.parents[:2]) if self.user else ():
            home.create(folder)
        with writing(self.record_path) as record:
            yield record
