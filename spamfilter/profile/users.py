"""Where each user's profile is kept. A name is text from a client, and never a path."""

import unicodedata
from pathlib import Path
from urllib.parse import quote, unquote

from spamfilter.errors import ModelError, SpamFilterError

_LONGEST_FILE_NAME = 255


def user_name(given: str) -> str:
    """The one spelling of a name: mail servers pass on whatever case the sender typed."""
    name = unicodedata.normalize("NFC", given.strip().lower())
    # U+FFFD stands for any bytes that were not text, so two people could share such a name.
    is_text = name.isprintable() and "\ufffd" not in name
    if not (name and is_text and len(_file_name(name)) <= _LONGEST_FILE_NAME):
        raise SpamFilterError(f"{given[:80]!a} cannot name a user. Give a login or an address.")
    return name


def user_folder(home: Path, name: str) -> Path:
    return home / "users" / _file_name(name)


def user_names(home: Path) -> list[str]:
    """Those who have a profile."""
    try:
        found = [path.name for path in (home / "users").iterdir()]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise ModelError(f"Cannot read {home / 'users'}: {error.strerror}.") from error
    return sorted(name for file in found if _is_kept_as(name := unquote(file), file))


def _is_kept_as(name: str, file: str) -> bool:
    try:
        return _file_name(user_name(name)) == file
    except SpamFilterError:
        return False


def _file_name(name: str) -> str:
    quoted = quote(name, safe="@+")
    return "%2E" + quoted[1:] if quoted.startswith(".") else quoted
