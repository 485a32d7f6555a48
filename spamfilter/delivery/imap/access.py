"""Open an account: connect, and settle once which folder takes the spam."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from spamfilter.delivery.imap.account import Account, list_folders
from spamfilter.delivery.imap.connection import Login, connect
from spamfilter.delivery.imap.folders import Ask, Folder, FolderChoices, check_exist, choose_junk
from spamfilter.delivery.imap.notes import Notes
from spamfilter.delivery.imap.state import state_path


@dataclass
class Access:
    login: Login
    choices: FolderChoices
    ask: Ask
    say: Callable[[str], None]
    remembers: bool
    """A dry run may try a folder without changing where later runs put spam."""

    def __post_init__(self) -> None:
        self.state_path = state_path(self.login.host, self.login.user)
        self.notes = Notes(self.state_path)
        self._junk: str | None = None

    @contextmanager
    def open(self, last_listed_junk: str | None = None) -> Iterator[Account]:
        with connect(self.login) as connection:
            folders = list_folders(connection)
            check_exist(folders, self.choices)
            junk = self._choose_junk(folders, last_listed_junk)
            if junk != self._junk:
                self.say(f"The junk folder of {self.login.user} is {junk}.")
            self._junk = junk
            yield Account(connection, junk, self.choices, self.say)

    def _choose_junk(self, folders: list[Folder], last_listed: str | None) -> str:
        remembered = self.notes.junk_folder()
        if all(folder.name != remembered for folder in folders):
            remembered = None
        junk = choose_junk(folders, self.choices.junk or remembered, last_listed, self._ask)
        if self.remembers:
            self.notes.set_junk_folder(junk)
        return junk

    def _ask(self, names: list[str]) -> str | None:
        if answer := self.ask(names):
            self.notes.set_junk_folder(answer)
        return answer
