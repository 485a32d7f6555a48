"""Correspondents, the allow and block lists, and taking lessons back."""

import pytest

from spamfilter import Context, SpamFilter
from tests.support import HAM, SPAM, json_rows, run, write_mbox

AGENT = "agent@lucky-draw.example"
FORGED = b"Authentication-Results: mx.example.com; dmarc=fail header.from=lucky-draw.example\n"
SENT = (
    b"From: reader@example.com\nTo: Agent <Agent@lucky-draw.example>\nCc: reader@example.com\n"
    b"Bcc: quiet@example.net\nMessage-ID: <question-1@example.com>\nSubject: Hello\n\nAny news?\n"
)


def sent_by(address, *headers):
    return b"".join(headers) + SPAM.replace(AGENT.encode(), address.encode())


def judged(raw):
    result = SpamFilter.load().classify(raw)
    return result.verdict, result.reason


def test_mail_from_someone_written_to_or_in_reply_is_ham_unless_forged(tmp_path):
    assert judged(SPAM) == ("spam", "threshold")
    done = run("learn", "--sent", write_mbox(tmp_path / "mine.mbox", [SENT]))
    assert done.stdout == b"Sent: 1 read. Addresses that you wrote to: 2.\n"
    reply = b"References: <a@b.example> <question-1@example.com>\n"
    for raw in (SPAM, sent_by("quiet@example.net"), sent_by("new@other.example", reply)):
        assert judged(raw) == ("ham", "correspondent")
    for raw in (
        FORGED + SPAM,
        sent_by("neighbour@lucky-draw.example"),
        sent_by("reader@example.com").replace(b"To: reader@", b"To: others@"),
        sent_by(f"x@evil.example>, <{AGENT}"),
    ):
        assert judged(raw) == ("spam", "threshold")
    run("forget", "--sent", tmp_path / "mine.mbox")
    assert judged(SPAM) == ("spam", "threshold")


@pytest.fixture
def maildir(tmp_path):
    inbox = [HAM.replace(b"robin", b"robin%d" % n).replace(b"reader@", b"list@") for n in range(8)]
    for folder, raws in (("", inbox), (".Sent", [SENT])):
        for name in ("cur", "new", "tmp"):
            (tmp_path / "Maildir" / folder / name).mkdir(parents=True)
        for number, raw in enumerate(raws):
            (tmp_path / "Maildir" / folder / "cur" / f"{number}.host:2,S").write_bytes(raw)
    return tmp_path / "Maildir"


@pytest.mark.parametrize("command", [["learn", "--sent"], ["learn", "--ham"], ["train", "--ham"]])
def test_the_sent_folder_of_a_source_is_found_and_only_that(maildir, command):
    run(*command, maildir)
    assert judged(SPAM) == ("ham", "correspondent")
    assert SpamFilter.load().profile.correspondents() == {AGENT, "quiet@example.net"}


def test_received_mail_is_not_taken_for_sent_mail(maildir):
    refused = run("learn", "--sent", *sorted((maildir / "cur").iterdir()), status=2)
    assert b"not sent mail" in refused.stderr


@pytest.mark.parametrize(
    "typed",
    [
        AGENT,
        "Agent <AGENT@lucky-draw.example>",
        "lucky-draw.example",
        "@lucky-draw.example",
        "*@Lucky-Draw.example.",
    ],
)
def test_allow_takes_a_pattern_as_people_type_it_and_guards_against_forgery(typed):
    run("allow", typed)
    assert (judged(SPAM), judged(FORGED + SPAM)) == (("ham", "allowed"), ("spam", "threshold"))
    assert judged(sent_by("agent@notlucky-draw.example"))[0] == "spam"
    run("allow", "--remove", typed)
    assert (judged(SPAM)[0], run("allow").stdout) == ("spam", b"")


@pytest.mark.parametrize("typed", ["", "com", "co.uk", "web.app", "paypal", "a b", "a*@b.example"])
def test_allow_refuses_what_is_not_one_sender(typed):
    assert b"example.org" in run("allow", "good.example", typed, status=2).stderr
    assert run("allow").stdout == b""


def test_a_lesson_outranks_the_lists_and_the_narrowest_entry_wins():
    spam_filter = SpamFilter.load()
    spam_filter.learn_sent([SENT.replace(b"quiet@example.net", b"robin@example.org")])
    spam_filter.block("example.org", "bücher.example")
    assert judged(HAM) == judged(HAM.replace(b"@example.org>\nTo", b"@mail.example.org>\nTo"))
    assert judged(HAM) == judged(sent_by("a@xn--bcher-kva.example")) == ("spam", "blocked")
    assert b"SPAMFILTER_BLOCKED" in run("filter", stdin=HAM).stdout
    spam_filter.allow("robin@example.org")
    (row,) = json_rows("classify", "--json", stdin=HAM)
    assert (row["verdict"], row["decided_by"]) == ("ham", "allowed")
    spam_filter.learn([HAM], "spam")
    assert judged(HAM) == ("spam", "taught")
    assert run("block").stdout.split() == [b"example.org", b"xn--bcher-kva.example"]


def test_lessons_are_listed_and_forgotten_by_id_teacher_and_date():
    spam_filter = SpamFilter.load()
    for number, teacher in enumerate(["ann", "bob", "ann", "bob", "ann"]):
        spam_filter.learn([SPAM + b"%d" % number], "spam", Context(teacher))

    def left():
        return [row["id"] for row in json_rows("lessons", "--json")]

    (first, *_) = json_rows("lessons", "--json")
    assert (first["label"], first["taught_by"], first["sender"]) == ("spam", "ann", AGENT)
    assert len(run("lessons", "--by", "bob").stdout.splitlines()) == 3
    assert (run("forget", "--id", 1).stdout, left()) == (b"1 forgotten.\n", [2, 3, 4, 5])
    assert (run("forget", "lesson 3").stdout, left()) == (b"1 forgotten.\n", [2, 4, 5])
    assert (run("forget", "--by", "bob", "--since", "2999-01-01").stdout) == b"0 forgotten.\n"
    assert (run("forget", "--by", "bob").stdout, left()) == (b"2 forgotten.\n", [5])
    assert b"2025-03-04" in run("forget", "--since", "01/02/2024", status=2).stderr
    run("forget", status=2)
    assert (run("forget", "--since", "2020-01-01").stdout, left()) == (b"1 forgotten.\n", [])


def test_evaluate_measures_what_delivery_does(tmp_path):
    mailbox = write_mbox(tmp_path / "wanted.mbox", [HAM])
    run("block", "example.org")
    delivered, bare = (
        json_rows("evaluate", "--ham", mailbox, "--json", *option)[0]["spam"]["false_positives"]
        for option in ([], ["--bare"])
    )
    assert (delivered["count"], bare["count"]) == (1, 0)
    run("learn", "--ham", mailbox)
    assert b"1 of these messages were taught" in run("evaluate", "--ham", mailbox).stderr


def test_a_threshold_changes_verdicts_without_training():
    score = SpamFilter.load().classify(SPAM).score
    (shown,) = json_rows("threshold", "--json")
    caught = [row["caught"] for row in shown["table"]]
    assert caught == sorted(caught, reverse=True) and shown["spam_from"] == pytest.approx(0.98)
    run("threshold", "99.99999999%")
    assert SpamFilter.load().classify(SPAM)[1:4:2] == ("unsure", score)
    assert b"X-Spam-Status: No, score=" in run("filter", stdin=SPAM).stdout
    for bad in ("98", "10%", "high"):
        run("threshold", bad, status=2)
    run("threshold", "--reset")
    assert judged(SPAM)[0] == "spam"
