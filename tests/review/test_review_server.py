"""Who may use the page."""

import http.client
import os
from urllib.parse import urlsplit

from spamfilter import SpamFilter
from tests.delivery.servers import wait_until
from tests.review.pages import reviewing
from tests.support import SPAM, run, write_mbox


def ask(address, path, method="GET", **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
    connection.request(method, path, headers=headers)
    return connection.getresponse()


def test_only_the_page_itself_is_answered(tmp_path):
    with reviewing("review", write_mbox(tmp_path / "a.mbox", [SPAM]), "--no-browser") as address:
        _, host, root, *_ = urlsplit(address)
        teach, own = f"{root}api/messages/0/ham", f"http://{host}"
        assert host.startswith("127.0.0.1:")
        wait_until(lambda: ask(address, f"{root}api/messages/0").status == 200)
        refused = [
            ask(address, "/"),
            ask(address, f"{root[:-2]}/api/list"),
            ask(address, "/%C3%A9/api/list"),
            ask(address, f"{root}api/list", Host="rebound.example"),
            ask(address, f"{root}api/list", Origin="https://other.example"),
            ask(address, teach, "POST"),
            ask(address, teach, "POST", Origin="null"),
            ask(address, teach, "POST", Origin="http://127.0.0.1:1"),
        ]
        assert [reply.status for reply in refused] == [403] * len(refused)
        assert ask(address, teach).status == ask(address, f"{root}../server.py").status == 404
        assert SpamFilter.load().profile.counts()["ham"] == 0
        assert ask(address, teach, "POST", Origin=own).status == 200
        assert SpamFilter.load().profile.counts()["ham"] == 1
        assert "default-src 'none'" in ask(address, root).getheader("Content-Security-Policy")


def test_the_browser_is_given_an_address_that_works_once(tmp_path):
    browser, given = tmp_path / "browser", tmp_path / "given"
    browser.write_text(f'#!/bin/sh\necho "$1" > {given}.part && mv {given}.part {given}\n')
    browser.chmod(0o700)
    mail = write_mbox(tmp_path / "a.mbox", [SPAM])
    with reviewing("review", mail, env=os.environ | {"BROWSER": str(browser)}) as address:
        wait_until(given.exists)
        once = urlsplit(given.read_text().strip()).path
        assert ask(address, once).getheader("Location") == address
        assert ask(address, once).status == 403


def test_a_source_without_mail_opens_no_page(tmp_path):
    assert b"Give the mail" in run("review", status=2).stderr
    assert b"is empty" in run("review", tmp_path, status=2, timeout=60).stderr
