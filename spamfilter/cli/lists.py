"""`spamfilter allow` and `spamfilter block`"""

from typing import Annotated

from typer import Argument, Option

from spamfilter import home
from spamfilter.cli.options import User
from spamfilter.cli.output import note, show
from spamfilter.errors import SpamFilterError
from spamfilter.mail.sender.domains import site_of
from spamfilter.profile.lessons import Label
from spamfilter.profile.profile import Profile
from spamfilter.profile.rules import parse_pattern

_Patterns = Annotated[
    list[str] | None,
    Argument(metavar="[PATTERN]...", help="An address, or a domain with its subdomains."),
]
_Remove = Annotated[bool, Option("--remove", help="Take them off the list.")]


def allow(patterns: _Patterns = None, remove: _Remove = False, user: User = None) -> None:
    """Call a sender's mail ham, unless it is shown to be forged. With none, list them."""
    _change(patterns or [], "ham", remove, user)


def block(patterns: _Patterns = None, remove: _Remove = False, user: User = None) -> None:
    """Call a sender's mail spam. With none, list them."""
    _change(patterns or [], "spam", remove, user)


def _change(patterns: list[str], label: Label, remove: bool, user: str | None) -> None:
    profile, name = Profile(home.folder(), user=user), "allow" if label == "ham" else "block"
    listed = [pattern for pattern, side in profile.listed().items() if side == label]
    if remove:
        if not patterns:
            raise SpamFilterError(f"Say what to remove. `spamfilter {name}` lists the entries.")
        named = [parse_pattern(pattern, None) for pattern in patterns]
        note(
            *(f"{pattern} is not on the {name} list." for pattern in named if pattern not in listed)
        )
        if found := [pattern for pattern in named if pattern in listed]:
            show(f"Removed {pattern}." for pattern in profile.set_listed(found, None))
    elif patterns:
        for pattern in profile.set_listed(patterns, label):
            show([f"{name.capitalize()}ed {pattern}."])
            if "@" not in pattern and site_of(pattern).is_free_mail:
                note(f"Warning: anyone can get an address at {pattern}. This covers all of them.")
    else:
        show(listed)
