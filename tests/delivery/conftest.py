import pytest

from tests.delivery.accounts import Mailbox
from tests.delivery.servers import PASSWORD, dovecot


@pytest.fixture(scope="module")
def imap_server(request):
    """Its junk folder has a name that only its attribute gives away, in modified UTF-7."""
    with dovecot(getattr(request, "param", ""), junk="Zeug für später") as server:
        yield server


@pytest.fixture
def mailbox(imap_server, model, monkeypatch):
    monkeypatch.setenv("SPAMFILTER_IMAP_PASSWORD", PASSWORD)
    return Mailbox(imap_server, model)
