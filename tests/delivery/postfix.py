"""Postfix on loopback, with a configuration of its own, and unable to relay."""

import base64
import smtplib
import subprocess
from contextlib import contextmanager

from tests.delivery.helpers import crlf
from tests.delivery.servers import (
    LOOPBACK,
    NOBODY,
    PASSWORD,
    free_port,
    is_listening,
    mail_folder,
    wait_until,
)

MAIN_CF = """
compatibility_level = 3.6
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file = {folder}/log
maillog_file_prefixes = {folder}
myhostname = mail.example.com
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mydestination =
alias_maps =
default_transport = error:no relaying
relay_transport = error:no relaying
smtpd_relay_restrictions = reject_unauth_destination
smtp_dns_support_level = disabled
smtpd_peername_lookup = no
virtual_mailbox_domains = example.com
virtual_mailbox_base = {folder}/mail
virtual_mailbox_maps = static:Maildir/
virtual_uid_maps = static:{nobody}
virtual_gid_maps = static:{nobody}
"""
MASTER_CF = """
127.0.0.1:{port} inet n - n - - smtpd
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
error unix - - n - - error
virtual unix - n n - - virtual
lmtp unix - - n - - lmtp
scache unix - - n - 1 scache
anvil unix - - n - 1 anvil
proxymap unix - - n - - proxymap
postlog unix-dgram n - n - 1 postlogd
"""


@contextmanager
def postfix(folder, settings):
    port = free_port()
    for name in ("etc", "queue"):
        (folder / name).mkdir()
    mail_folder(folder / "mail")
    (folder / "etc/main.cf").write_text(MAIN_CF.format(folder=folder, nobody=NOBODY) + settings)
    (folder / "etc/master.cf").write_text(MASTER_CF.format(port=port))
    control = ["postfix", "-c", folder / "etc"]
    subprocess.run([*control, "start"], check=True)
    try:
        wait_until(lambda: is_listening(port))
        yield port
    finally:
        subprocess.run([*control, "stop"], check=False)


def smtp_client(port):
    return smtplib.SMTP(LOOPBACK, port, "client.example.org", timeout=60)


def send(port, raw, recipients, login=None):
    with smtp_client(port) as smtp:
        if login:
            smtp.ehlo()
            plain = base64.b64encode(f"\0{login}\0{PASSWORD}".encode()).decode()
            assert smtp.docmd("AUTH", f"PLAIN {plain}")[0] == 235
        assert not smtp.sendmail(login or "sender@example.org", recipients, crlf(raw))


def take_delivered(maildir):
    (path,) = wait_until(lambda: list(maildir.glob("new/*")))
    arrived = path.read_bytes()
    path.unlink()
    return arrived
