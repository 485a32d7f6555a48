"""Reach an IMAP server safely, and log in."""

import ipaddress
import os
import ssl
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from getpass import getpass
from pathlib import Path
from typing import Literal, NamedTuple

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError, LoginError

from spamfilter import __version__
from spamfilter.errors import SpamFilterError

SECRET_VARIABLE = "SPAMFILTER_IMAP_PASSWORD"
_TIMEOUT_SECONDS = 120


class ImapError(SpamFilterError):
    """A fault of the server or the network, which may pass."""


class Login(NamedTuple):
    host: str
    port: int
    user: str
    security: Literal["tls", "starttls", "none"]
    ca_file: Path | None
    oauth2: bool
    secret: Callable[[], str]


def secret_source(command: str | None, prompt: str) -> Callable[[], str]:
    """A command is run for each connection, because OAuth tokens expire."""
    if command:
        return lambda: _first_line_of(command)
    if not (secret := os.environ.get(SECRET_VARIABLE)):
        if not sys.stdin.isatty():
            raise SpamFilterError(
                f"There is no password. Set {SECRET_VARIABLE}, or give --password-command."
            )
        secret = getpass(prompt)
    return lambda: secret


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Connection:
    def __init__(self, login: Login) -> None:
        self.login = login
        self.client = _logged_in(login)

    def reopen(self) -> None:
        self.drop()
        self.client = _logged_in(self.login)

    def drop(self) -> None:
        with suppress(OSError):
            self.client.shutdown()


@contextmanager
def connect(login: Login) -> Iterator[Connection]:
    """Faults of the server and the network, in the block too, come out as `ImapError`."""
    connection = Connection(login)
    try:
        with reporting_faults(login):
            yield connection
        with suppress(IMAPClientError, OSError):  # The work is done.
            connection.client.logout()
    finally:
        connection.drop()


@contextmanager
def reporting_faults(login: Login) -> Iterator[None]:
    """After the login, so the settings are not to blame."""
    try:
        yield
    except (IMAPClientError, OSError) as error:
        raise ImapError(
            f"The work on {login.host} stopped: {str(error).rstrip('.')}. No mail is lost, and "
            "the next try goes on from here."
        ) from error


def _logged_in(login: Login) -> IMAPClient:
    context, secret = _tls_context(login.ca_file), login.secret()
    try:
        with ExitStack() as on_failure:
            client = IMAPClient(
                login.host,
                login.port,
                ssl=login.security == "tls",
                ssl_context=context,
                timeout=_TIMEOUT_SECONDS,
            )
            client.normalise_times = False  # Local time is ambiguous once a year, and slow.
            on_failure.callback(lambda: client.socket().close())
            if login.security == "starttls":
                client.starttls(context)
            _log_in(client, login, secret)
            if client.has_capability("ID"):  # 163.com and 126.com open no folder without it.
                with suppress(IMAPClientError):
                    client.id_({"name": "spamfilter", "version": __version__})
            on_failure.pop_all()
            return client
    except ssl.SSLCertVerificationError as error:
        raise ImapError(
            f"The certificate of {login.host} is not trusted: {error.verify_message.rstrip('.')}. "
            "Check --host or, for a private authority, give --ca-file."
        ) from error
    except LoginError as error:
        raise ImapError(
            f"{login.host} refused the login of {login.user}: {error}. Check the password; many "
            "providers need an app password or --oauth2."
        ) from error
    except (IMAPClientError, OSError) as error:
        raise ImapError(
            f"IMAP with {login.host} port {login.port} failed: {error}. Check --host, --port and "
            "--security, or try again."
        ) from error


def _log_in(client: IMAPClient, login: Login, secret: str) -> None:
    if login.oauth2:
        client.oauth2_login(login.user, secret)
    elif client.has_capability("AUTH=PLAIN"):
        client.plain_login(login.user, secret)
    elif (login.user + secret).isascii():
        client.login(login.user, secret)
    else:
        raise LoginError("it takes only names and passwords in ASCII")


def _tls_context(ca_file: Path | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise SpamFilterError(
            f"Cannot read certificates from {ca_file}: {error.strerror}. Give --ca-file a PEM file."
        ) from error


def _first_line_of(command: str) -> str:
    done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, check=False)
    lines = done.stdout.decode(errors="replace").splitlines()
    if done.returncode or not lines:
        fault = f"exited {done.returncode}" if done.returncode else "printed nothing"
        raise ImapError(f"The password command {fault}. It must print the password on one line.")
    return lines[0]
