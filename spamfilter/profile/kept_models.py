"""The last few models that were replaced, so that there is a way back."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from spamfilter import home
from spamfilter.array_file import replace_file
from spamfilter.errors import ModelError
from spamfilter.model.file import load_model, save_model
from spamfilter.model.model import Model
from spamfilter.profile.profile import Profile

MOST_KEPT = 5


class Kept(NamedTuple):
    path: Path
    model: Model
    is_in_use: bool


class KeptModels:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        name = hashlib.sha256(profile.scope.encode()).hexdigest()[:16] if profile.scope else "own"
        self._folder = profile.folder / "earlier" / name

    def trained(self) -> list[Kept]:
        """The one in use and those kept, the last trained first. Damaged ones are passed over."""
        found: dict[str, Kept] = {}
        for path in (*self._folder.glob("*.model"), self._profile.model_path):
            if (model := _sound(path)) and not model.is_starter:
                found[model.checksum] = Kept(path, model, path == self._profile.model_path)
        return sorted(found.values(), key=lambda kept: -kept.model.card["trained_at"])

    def last_trained(self) -> Model | None:
        """The one in use or, after a return to the starter, the last before that."""
        path = self._profile.model_path
        if path.exists() and not (model := load_model(path)).is_starter:
            return model
        return next((kept.model for kept in self.trained()), None)

    def replace_current(self, model: Model) -> None:
        if not self._profile.named_model:
            home.create(self._profile.folder)
        self._keep_current()
        save_model(model, self._profile.model_path)
        self._prune()
        self._profile.refresh_all(model)

    def roll_back(self, number: int | None) -> Model:
        """To that place in `trained`, counted from 1, or else to the one before the one in use."""
        trained = self.trained()
        if number is None:
            number = next((at + 2 for at, kept in enumerate(trained) if kept.is_in_use), 0)
            if not 0 < number <= len(trained):
                hint = " `spamfilter rollback starter` goes back to the starter." if number else ""
                raise ModelError(f"There is no earlier model to go back to.{hint}")
        if not 0 < number <= len(trained):
            raise ModelError(f"There is no model {number}. `spamfilter history` lists them.")
        return self._return_to(trained[number - 1].path)

    def roll_back_to_starter(self) -> Model:
        if self._profile.scope:
            return self._return_to(home.starter_model())
        self._keep_current()
        if self._profile.folder.exists():
            replace_file(home.starter_choice(self._profile.folder), b"")
        self._profile.model_path.unlink(missing_ok=True)  # So that later starters reach this user.
        starter = load_model(home.starter_model())
        self._profile.refresh_all(starter)
        return starter

    def _return_to(self, path: Path) -> Model:
        self._keep_current()
        replace_file(self._profile.model_path, path.read_bytes())
        model = load_model(self._profile.model_path)
        self._profile.refresh_all(model)
        return model

    def _keep_current(self) -> None:
        path = self._profile.model_path
        if (model := _sound(path)) and not model.is_starter:
            home.create(self._profile.folder)
            self._folder.parent.mkdir(mode=0o700, exist_ok=True)
            self._folder.mkdir(exist_ok=True)
            name = f"{model.card['trained_at']:014.3f}-{model.checksum}.model"
            replace_file(self._folder / name, path.read_bytes())

    def _prune(self) -> None:
        """By when each was last in use, so that the one just replaced is always kept."""
        kept = sorted(self._folder.glob("*.model"), key=lambda path: path.stat().st_mtime_ns)
        for path in kept[:-MOST_KEPT]:
            path.unlink()


def _sound(path: Path) -> Model | None:
    try:
        return load_model(path)
    except ModelError:
        return None
