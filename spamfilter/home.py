"""Where the user's model and corrections live, and which model is in use."""

import os
from pathlib import Path

from spamfilter.errors import ModelError


def folder() -> Path:
    if named := os.environ.get("SPAMFILTER_HOME"):
        return Path(named).expanduser()
    from platformdirs import user_data_path

    return user_data_path("spamfilter", appauthor=False)


def create(home: Path) -> None:
    """Make the folder, for its owner alone: it will hold mail."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ModelError(
            f"Cannot create {home}: {error.strerror}. Set SPAMFILTER_HOME to a writable folder."
        ) from error


def own_model(home: Path) -> Path:
    return home / "filter.model"


def starter_choice(home: Path) -> Path:
    """Written anew by each `rollback starter`, which tells that from a model that went missing."""
    return home / "starter-chosen"


def stamp(path: Path) -> object:
    """Changes with the file. Opening SQLite's to read its counter would drop our locks on it."""
    try:
        file = path.stat()
    except OSError:
        return None
    return path, file.st_ino, file.st_mtime_ns, file.st_ctime_ns, file.st_size


def starter_model() -> Path:
    return shipped("models/starter.model")


def shipped(path: str) -> Path:
    """A file of the checkout, which a wheel has inside the package."""
    package = Path(__file__).parent
    packed = package / Path(path).name
    return packed if packed.exists() else package.parent / path


def model_in_use(home: Path) -> Path:
    own = own_model(home)
    try:
        own.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return starter_model()
    except OSError as error:
        raise ModelError(f"Cannot read {own}: {error.strerror}. Check SPAMFILTER_HOME.") from error
    return own
