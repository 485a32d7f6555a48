"""Real servers on loopback, each with its own configuration. The benchmark uses them too."""

import os
import re
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from imapclient import IMAPClient

from tests.support import COMMAND

LOOPBACK = "127.0.0.1"
PASSWORD = "corrèct-horse"
NOBODY = 65534


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


@contextmanager
def running(command, **options):
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(40)
            process.kill()


@contextmanager
def public_folder():
    """One that daemons can enter after giving up root, unlike pytest's."""
    with tempfile.TemporaryDirectory(prefix="spamfilter-", ignore_cleanup_errors=True) as name:
        Path(name).chmod(0o755)
        yield Path(name)


def mail_folder(path):
    path.mkdir()
    os.chown(path, NOBODY, NOBODY)
    return path


def request(verb, message=b"", *headers):
    lines = [f"{verb} SPAMC/1.5", *headers, f"Content-length: {len(message)}", "", ""]
    return "\r\n".join(lines).encode() + message


def read_to_end(connection):
    with connection, connection.makefile("rb") as replies:
        return replies.read()


class Spamd:
    def __init__(self, process, log):
        self.process, self._log = process, log
        wanted = ["spamd", *(name for name in ("milter", "http") if f"--{name}" in process.args)]
        wait_until(lambda: f"for {wanted[-1]}" in self.log() or process.poll() is not None)
        assert process.poll() is None, self.log()
        found = re.findall(r"port (\d+) for (\w+)", self.log())
        self.ports = {name: int(port) for port, name in found}
        self.port = self.ports.get("spamd")

    def log(self):
        return self._log.read_text()

    def connect(self, protocol="spamd"):
        return socket.create_connection((LOOPBACK, self.ports[protocol]), timeout=60)

    def ask(self, data):
        connection = self.connect()
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        return read_to_end(connection)

    def spamc(self, *options, message=b""):
        command = ["spamc", "-d", LOOPBACK, "-p", str(self.port), *options]
        return subprocess.run(command, input=message, capture_output=True, check=False, timeout=60)

    def worker_ids(self):
        pid = self.process.pid
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))

    def megabytes(self):
        """Of all its processes. Proportional set size counts once what they share."""
        kilobytes = 0
        for pid in (self.process.pid, *self.worker_ids()):
            with suppress(OSError):  # A worker may be replaced at any time.
                usage = Path(f"/proc/{pid}/smaps_rollup").read_text()
                kilobytes += sum(map(int, re.findall(r"^Pss: +(\d+)", usage, re.M)))
        return kilobytes / 1000


@contextmanager
def spamd(*options, **process_options):
    place = () if "--socket" in options else ("--port", 0)
    with (
        tempfile.NamedTemporaryFile() as log,
        running([*COMMAND, "serve", *place, *options], stderr=log, **process_options) as process,
    ):
        yield Spamd(process, Path(log.name))


_DOVECOT = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
listen = 127.0.0.1
protocols = {protocols}
ssl_cert = <{folder}/certificate.pem
ssl_key = <{folder}/key.pem
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
mail_location = maildir:~/Maildir
mail_fsync = never
mailbox_idle_check_interval = 1s
postmaster_address = postmaster@example.com
hostname = mail.example.com
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={nobody} gid={nobody} home={folder}/mail/%u
}}
namespace inbox {{
  inbox = yes
  mailbox "{junk}" {{
    auto = create
    special_use = \\Junk
  }}
  mailbox Trash {{
    auto = create
    special_use = \\Trash
  }}
  mailbox Archive {{
    auto = create
  }}
}}
service anvil {{
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  service_count = 0
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


class Dovecot:
    """Any user name logs in with `PASSWORD`, and has an empty account."""

    def __init__(self, folder, junk):
        self.folder, self.junk = folder, junk
        self.port, self.tls_port = free_port(), free_port()
        self.certificate = folder / "certificate.pem"

    def client(self, user):
        client = IMAPClient(LOOPBACK, self.port, ssl=False, timeout=60)
        client.plain_login(user, PASSWORD)
        return client

    def maildir(self, user):
        return self.folder / "mail" / user / "Maildir"

    def options(self, user, port=None):
        """For `spamfilter imap`."""
        return ["--host", LOOPBACK, "--port", port or self.port, "--user", user]


@contextmanager
def dovecot(settings="", junk="Junk", protocols="imap"):
    with public_folder() as folder:
        server = Dovecot(folder, junk)
        mail_folder(folder / "mail")
        certify = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 "
            "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 "
            "-keyout key.pem -out certificate.pem"
        )
        subprocess.run(certify.split(), cwd=folder, capture_output=True, check=True)
        values = vars(server) | {"password": PASSWORD, "nobody": NOBODY, "protocols": protocols}
        (folder / "conf").write_text(_DOVECOT.format(**values) + settings, encoding="utf-8")
        with running(["dovecot", "-F", "-c", folder / "conf"]) as process:
            wait_until(lambda: is_listening(server.port) or process.poll() is not None)
            assert process.poll() is None, "Dovecot did not start"
            yield server
