"""An account on a real Dovecot, as its user and the sorter each see it."""

import os
import socket
import threading
from contextlib import contextmanager, suppress

from spamfilter import SpamFilter, home
from spamfilter.delivery.imap.access import Access
from spamfilter.delivery.imap.connection import Login
from spamfilter.delivery.imap.folders import FolderChoices
from spamfilter.delivery.imap.job import Job
from spamfilter.delivery.imap.sorter import Policy
from spamfilter.delivery.imap.state import open_state
from spamfilter.profile.profile import Profile
from tests.delivery.helpers import crlf
from tests.delivery.servers import LOOPBACK, PASSWORD
from tests.support import run

WITHOUT_MOVE = "imap_capability = IMAP4rev1 IDLE UIDPLUS SPECIAL-USE\n"
NO_SPECIAL_USE = 'namespace inbox {\n mailbox "Zeug für später" {\n auto = no\n }\n}\n'
LAZY_EXPUNGE = "mail_plugins = lazy_expunge\nplugin {\n lazy_expunge = Kept\n}\n"
BARE = "imap_capability = IMAP4rev1\n"


class Mailbox:
    def __init__(self, server, model):
        self.server, self.model, self.junk = server, model, server.junk
        self.user = f"reader-{os.urandom(4).hex()}"
        self.client = server.client(self.user)
        self.said = []

    def add(self, raw, folder="INBOX", flags=(), received=None):
        self.create(folder)
        self.client.append(folder, crlf(raw), flags, received)

    def create(self, *folders):
        for folder in folders:
            if not self.client.folder_exists(folder):
                self.client.create_folder(folder)

    def contents(self, folder="INBOX", criteria="ALL"):
        return [raw.replace(b"\r\n", b"\n") for raw in self._by_uid(folder, criteria).values()]

    def drag(self, raw, source, destination):
        """Move as a client without MOVE does."""
        uid = self.copy(raw, source, destination)
        self.client.delete_messages([uid])

    def copy(self, raw, source, destination):
        uid = next(uid for uid, found in self._by_uid(source).items() if found == crlf(raw))
        self.client.select_folder(source)
        self.client.copy([uid], destination)
        return uid

    def empty(self, folder):
        self.client.select_folder(folder)
        self.client.delete_messages(self.client.search())
        self.client.expunge()

    def renumber(self):
        """Lose the Inbox's index, as a restore from backup does."""
        before = self.client.folder_status("INBOX")[b"UIDVALIDITY"]
        self.client.logout()
        maildir = self.server.maildir(self.user)
        for pattern in ("dovecot-uidlist", "dovecot.index*", "dovecot.list.index*"):
            for path in maildir.glob(pattern):
                path.unlink()
        self.client = self.server.client(self.user)
        assert self.client.select_folder("INBOX")[b"UIDVALIDITY"] != before

    def lessons(self):
        taught = Profile(home.folder(), self.model).lessons()
        return [(message.label, message.raw.replace(b"\r\n", b"\n")) for message in taught]

    def arguments(self, *options, port=None):
        place = self.server.options(self.user, port)
        return ["imap", *place, "--security", "none", "--model", self.model, *options]

    def command(self, *options, **keywords):
        return run(*self.arguments(*options), **keywords)

    def access(self, port=None, **choices):
        port = port or self.server.port
        login = Login(LOOPBACK, port, self.user, "none", None, False, lambda: PASSWORD)
        return Access(login, FolderChoices(**choices), lambda _: None, self.said.append, True)

    def sort(self, port=None, rescan=False, **choices):
        """A `--move` run without the wait for a new process. Returns what it did."""
        access = self.access(port, **choices)
        with open_state(access.state_path) as state:
            job = Job(access, state, SpamFilter.load(self.model), Policy(False, 14, rescan), print)
            return dict(job.run_once())

    def _by_uid(self, folder, criteria="UNDELETED"):
        self.client.select_folder(folder, readonly=True)
        found = self.client.fetch(self.client.search(criteria), ["BODY.PEEK[]"])
        return {uid: data[b"BODY[]"] for uid, data in found.items()}


def commands_of(sort, mailbox):
    """The lines that a run, given a port, sends to the server."""
    sent = []
    with faulty_link(mailbox.server.port, sent.append) as port:
        sort(port)
    return sent


@contextmanager
def faulty_link(port, is_fatal, fault=lambda: None):
    """Relay one connection, and cut it once the server has obeyed a fatal command.

    The client never hears that command's result. Yields the port to connect to.
    """

    def relay():
        with (
            suppress(OSError),
            listener.accept()[0] as client,
            socket.create_connection((LOOPBACK, port)) as server,
            client.makefile("rb") as commands,
            server.makefile("rb") as replies,
        ):
            listener.close()  # The link stays down.
            client.sendall(replies.readline())
            tag = None
            for command in commands:
                tag = tag or command.split()[0] + b" "
                server.sendall(command)
                reply = [replies.readline()]
                while reply[-1] and not reply[-1].startswith((tag, b"+ ")):
                    reply.append(replies.readline())
                if is_fatal(command):
                    fault()
                    return
                client.sendall(b"".join(reply))
                tag = tag if reply[-1].startswith(b"+ ") else None

    with socket.create_server((LOOPBACK, 0)) as listener:
        listener.settimeout(60)
        thread = threading.Thread(target=relay)
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            thread.join()
