import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from tests.corpora import Corpora
from tests.support import STORED

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SPAMFILTER_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"CI may not skip a test: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test has an empty SPAMFILTER_HOME, and never touches the real one."""
    folder = tmp_path_factory.mktemp("home") / "spamfilter"
    monkeypatch.setenv("SPAMFILTER_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("SPAMFILTER_CORPORA"):
        pytest.skip("SPAMFILTER_CORPORA is not set; see data/README.md")
    return Corpora(Path(os.environ["SPAMFILTER_CORPORA"]))


@pytest.fixture
def model(tmp_path):
    """A copy of a small model, which calls `support.SPAM` spam and `support.HAM` ham."""
    return Path(shutil.copy(STORED / "format-1.model", tmp_path / "filter.model"))
