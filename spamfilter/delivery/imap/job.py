"""Sort an account once, or again whenever its Inbox changes, through lost connections."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from spamfilter.delivery.imap.access import Access
from spamfilter.delivery.imap.account import Account
from spamfilter.delivery.imap.connection import ImapError
from spamfilter.delivery.imap.sorter import Action, Event, Policy, Sorter
from spamfilter.delivery.imap.state import State
from spamfilter.delivery.judgement import refresh_filter
from spamfilter.errors import ModelError
from spamfilter.filter import SpamFilter

_SHORTEST_PAUSE_SECONDS = 1
_LONGEST_PAUSE_SECONDS = 900


@dataclass
class Job:
    access: Access
    state: State
    spam_filter: SpamFilter
    policy: Policy
    report: Callable[[Event], None]

    def run_once(self) -> Counter[Action]:
        with self.access.open(self.state.listed_folder("junk")) as account:
            return self._sort(account)

    def watch(self, interval: float) -> NoReturn:
        """A fault before the first pass is through is raised: the settings are probably wrong."""
        has_worked, pause = False, _SHORTEST_PAUSE_SECONDS
        while True:
            try:
                with self.access.open(self.state.listed_folder("junk")) as account:
                    while True:
                        before = account.inbox_state()
                        self._sort(account)
                        if not has_worked:
                            self.access.say("Watching the Inbox.")
                        has_worked = True
                        account.wait(before, interval)
                        pause = _SHORTEST_PAUSE_SECONDS
                        time.sleep(pause)  # Lets a burst of mail, or a client's move, finish.
            except ImapError as error:
                if not has_worked:
                    raise
                self.state.rollback()
                self.access.say(f"Reconnecting in {pause} s. {error}")
                time.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def _sort(self, account: Account) -> Counter[Action]:
        try:
            self.spam_filter = refresh_filter(self.spam_filter)
        except ModelError as error:
            self.access.say(f"Keeping the model in use: {error}")
        counts = Sorter(
            account, self.state, self.access.notes, self.spam_filter, self.policy, self.report
        ).run()
        self.policy = self.policy._replace(rescan=False)
        return counts
