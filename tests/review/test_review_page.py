"""Reviews from start to end, in Chromium."""

import numpy as np
import pytest
from playwright.sync_api import expect

from spamfilter import SpamFilter
from spamfilter.mail.identity import fingerprint, short_key
from spamfilter.model.file import load_model, save_model
from spamfilter.model.model import HeldOut
from spamfilter.model.verdicts import Thresholds
from tests.delivery.accounts import BARE, Mailbox
from tests.delivery.helpers import needs
from tests.delivery.servers import PASSWORD, dovecot, running, wait_until
from tests.review.pages import HOSTILE, HOSTILE_SUBJECT, chromium, reviewing
from tests.support import COMMAND, HAM, SPAM, write_mbox

pytestmark = needs("chromium")
expect.set_options(timeout=30_000)

OFFER = (
    b"From: lamps@zebra.example\nSubject: Zebra lamps\n\nZebra lamps in stock, striped shades.\n"
)
SECOND_OFFER = OFFER.replace(b"Subject: Zebra lamps", b"Subject: Zebra lamps again")


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """Fails the test if the page raises, opens a dialog, or asks for anything but its own."""
    opened, faults, addresses = browser.new_page(), [], []
    for event in ("pageerror", "dialog", "popup"):
        opened.on(event, lambda fault: faults.append(fault))
    opened.on("request", lambda request: addresses.append(request.url))
    yield opened
    opened.close()
    assert faults == []
    assert [address for address in addresses if not address.startswith(addresses[0])] == []


@pytest.fixture
def doubting(model):
    """The model, made unsure of the offers and of `HOSTILE`."""
    results = SpamFilter.load(model).classify_many([OFFER, SECOND_OFFER, HOSTILE])
    scores, changed = [result.score for result in results], load_model(model)
    changed.thresholds = Thresholds(min(scores) - 0.1, max(scores) + 0.1)
    save_model(changed, model)
    return model


def row(page, subject):
    return page.locator("#rows > li").filter(has=page.get_by_text(subject, exact=True))


def click(page, subject, button, says):
    row(page, subject).get_by_role("button", name=button, exact=True).click()
    expect(page.locator("#toast")).to_contain_text(says)


def test_a_review_of_files(page, doubting, tmp_path):
    mail = write_mbox(tmp_path / "mail.mbox", [SPAM, OFFER, SECOND_OFFER, HOSTILE])
    junk, before = write_mbox(tmp_path / "junk.mbox", [HAM]), mail.read_bytes()
    profile = SpamFilter.load(doubting).profile
    with reviewing("review", mail, "--spam", junk, "--model", doubting, "--no-browser") as address:
        page.goto(address)
        expect(page.locator(".verdict b")).to_have_text([*["unsure"] * 3, "spam", "filed spam"])
        expect(page.locator("#rows > li").nth(3)).to_contain_text("lucky-draw.example · 2025-03-04")
        expect(page.locator("#rows > li").nth(3).locator(".reasons")).to_contain_text("“")

        hostile = row(page, HOSTILE_SUBJECT)
        hostile.locator(".subject").click()
        expect(hostile.locator(".text")).to_contain_text(
            "Claim your prize money <iframe src=/frame>"
        )
        expect(hostile.locator(".text")).to_contain_text("Link: https://hostile.example/go")
        expect(page.locator("main :is(a, img, script, iframe, link)")).to_have_count(0)
        assert "\u202e" not in page.content()
        page.keyboard.press("b")
        expect(page.locator("#toast")).to_contain_text("Blocked desk@hostile.example")
        assert profile.listed() == {"desk@hostile.example": "spam"}
        page.keyboard.press("u")
        expect(hostile.locator(".verdict b")).to_have_text("unsure")
        assert profile.listed() == {}

        click(page, "Zebra lamps", "Ham", "Taught as ham")
        expect(row(page, "Zebra lamps again").locator(".verdict b")).to_have_text("ham")
        expect(page.locator("#status")).to_contain_text("1 ham, 0 spam")
        page.get_by_role("button", name="Done").click()
        click(page, "Zebra lamps", "Spam", "Taught as spam")
        click(page, "Zebra lamps", "Undo", "Undone")
        assert [(one.label, one.raw) for one in profile.lessons()] == [("ham", OFFER)]

        page.keyboard.press("/")
        page.keyboard.type("ROBIN tuesday")
        expect(page.locator(".subject")).to_have_text(["Re: notes from Tuesday's meeting"])
        click(page, "Re: notes from Tuesday's meeting", "Allow", "Allowed robin@example.org")
        expect(page.locator("#history")).to_contain_text("in use")
        page.set_viewport_size({"width": 340, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 340
    assert mail.read_bytes() == before
    page.keyboard.press("s")
    expect(page.locator("#toast")).to_contain_text("spamfilter has stopped")


def test_a_wrong_label_is_found_even_when_the_model_was_trained_on_it(page, model, tmp_path):
    wrong, recalling = write_mbox(tmp_path / "wrong.mbox", [SPAM]), load_model(model)
    keys = np.array([short_key(fingerprint(SPAM))], np.uint64)
    recalling.held_out = HeldOut(keys, np.array([True]), np.array([-9], np.float32))
    save_model(recalling, model)
    with reviewing("review", "--spam", wrong, "--model", model, "--no-browser") as address:
        page.goto(address)
        page.get_by_role("button", name="Mislabelled").click()
        expect(page.locator("#rows")).to_contain_text("not trained on it")


@needs("dovecot", "openssl", root=True)
@pytest.mark.parametrize("settings", ["", BARE], ids=["MOVE", "COPY"])
def test_a_review_of_an_account_that_is_being_watched(page, doubting, settings, monkeypatch):
    monkeypatch.setenv("SPAMFILTER_IMAP_PASSWORD", PASSWORD)
    with dovecot(settings) as server:
        mailbox = Mailbox(server, doubting)
        for raw in (HOSTILE, SPAM, HAM, OFFER):
            mailbox.add(raw)

        def junked():
            return mailbox.contents("Junk", "UNDELETED")

        watch = [*COMMAND, *mailbox.arguments("--move", "--watch", "--interval", "1")]
        with running(watch):
            wait_until(lambda: junked() == [SPAM])
            with reviewing(*mailbox.arguments("--review", "--no-browser")) as address:
                page.goto(address)
                click(page, HOSTILE_SUBJECT, "Spam", "Taught as spam, and moved to Junk")
                assert (junked(), mailbox.lessons()) == ([SPAM, HOSTILE], [("spam", HOSTILE)])
                wait_until(lambda: not mailbox.access().notes.announced_moves())
                page.keyboard.press("u")
                expect(page.locator("#toast")).to_contain_text("Undone")
                wait_until(lambda: not mailbox.access().notes.announced_moves())
                assert (junked(), mailbox.lessons()) == ([SPAM], [])

                won = "CONGRATULATIONS YOU HAVE WON $2,500,000!!!"
                click(page, won, "Ham", "Taught as ham, and moved to INBOX")
                mailbox.drag(OFFER, "INBOX", "Trash")
                click(page, "Zebra lamps", "Spam", "no longer in INBOX or Junk")
        mailbox.sort()
        assert (junked(), mailbox.lessons()) == ([], [("ham", SPAM)])
        assert mailbox.contents("INBOX", "UNDELETED UNSEEN") == [HAM, HOSTILE, SPAM]
