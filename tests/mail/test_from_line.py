import pytest

from spamfilter.mail.from_line import possible_length, separator_length, sure_length


@pytest.mark.parametrize(
    ("line", "rest", "found_by"),
    [
        (
            b"From pat@example.com Tue Mar  4 10:15:00 2025\n",
            b"Subject: a\n",
            {possible_length, sure_length, separator_length},
        ),
        (b"From -\n", b"Subject: a\n", {possible_length, sure_length, separator_length}),
        (b">From pat@example.com\n", b"Subject: a\n", {possible_length, sure_length}),
        (b"From pat\n", b"Subject: a\n", {possible_length}),
        (b"From the desk of Pat, 10:30\n", b"Please call\n", {possible_length}),
        (b"From me to you\n", b"with love\n", set()),
        (b"From : pat@example.com\n", b"Subject: a\n", set()),
    ],
)
def test_each_question_needs_its_own_proof(line, rest, found_by):
    for length in (possible_length, sure_length, separator_length):
        assert length(line + rest) == (len(line) if length in found_by else 0)
