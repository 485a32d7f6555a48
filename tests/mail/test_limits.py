import resource

from spamfilter.mail.message import read_message
from tests import hostile
from tests.support import HAM, SPAM, json_rows, write_mbox


def test_large_mail_is_read_to_its_last_word():
    assert {read_message(raw).text[-4:] for raw in hostile.large_but_fine()} == {"last"}


def test_a_hostile_mailbox_gives_a_row_for_each_message_in_2_gb(tmp_path, model):
    refused, reasons = zip(*hostile.past_a_limit(), strict=True)
    large = list(hostile.large_but_fine())
    mailbox = write_mbox(tmp_path / "hostile.mbox", [HAM, *refused, SPAM, *large, HAM])

    def cap_memory():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    first, *rows, last = json_rows(
        "score", mailbox, "--model", model, "--format", "jsonl", preexec_fn=cap_memory
    )
    assert len(rows) == len(refused) + 1 + len(large)
    assert [row["verdict"] for row in (first, rows[len(refused)], last)] == ["ham", "spam", "ham"]
    for row, reason in zip(rows, reasons, strict=False):
        assert row["verdict"] == "unsure"
        assert reason in row["error"]
    assert not any("error" in row for row in rows[len(refused) :])
