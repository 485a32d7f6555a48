import re
import zlib

import pytest

from spamfilter import SpamFilter
from spamfilter.delivery.judgement import judge
from tests.delivery.helpers import FORGED, crlf, needs
from tests.delivery.servers import request, spamd
from tests.support import HAM, SPAM, STORED, run

MODEL = STORED / "format-1.model"
LIMIT = 100_000
SIGNS = b"REPLY_TO_DIFFERS,SUBJECT_IN_CAPITALS"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPAMFILTER_HOME", str(tmp_path_factory.mktemp("home")))
        with spamd("--model", MODEL, "--max-size", LIMIT) as server:
            yield server


def points(raw):
    return b"%.1f" % judge(SpamFilter.load(MODEL), [raw])[0].points


@needs("spamc")
class TestThroughSpamc:
    def test_check(self, server):
        spam, ham = (server.spamc("-c", message=raw) for raw in (SPAM, HAM))
        assert (spam.returncode, spam.stdout) == (1, points(SPAM) + b"/5.0\n")
        assert (ham.returncode, ham.stdout) == (0, points(HAM) + b"/5.0\n")

    def test_symbols(self, server):
        assert server.spamc("-x", "-y", message=SPAM).stdout == b"SPAMFILTER_SPAM," + SIGNS

    def test_report(self, server):
        report = server.spamc("-x", "-R", message=HAM).stdout
        assert report.startswith(b"%b/5.0\nspamfilter: ham, " % points(HAM))
        assert b"By field: " in report

    def test_report_if_spam(self, server):
        assert b"spamfilter: spam, " in server.spamc("-x", "-r", message=SPAM).stdout
        ham = server.spamc("-x", "-r", message=HAM)
        assert (ham.returncode, ham.stdout) == (0, b"")

    @pytest.mark.parametrize("options", [[], ["--headers"]], ids=["process", "headers"])
    @pytest.mark.parametrize("raw", [FORGED + SPAM, crlf(HAM)], ids=["spam", "crlf ham"])
    def test_the_message_comes_back_as_from_the_pipe(self, server, options, raw):
        piped = run("filter", "--model", MODEL, stdin=raw).stdout
        assert server.spamc("-x", *options, message=raw).stdout == piped

    def test_ping(self, server):
        done = server.spamc("-K")
        assert (done.returncode, done.stdout) == (0, b"SPAMD/1.5 0\n")

    def test_after_an_error_the_original_is_delivered(self, server):
        raw = SPAM + b"padding\n" * LIMIT
        done = server.spamc("-s", "9000000", message=raw)
        assert (done.returncode, done.stdout) == (0, raw)

    def test_tell_is_refused_unless_allowed(self, server):
        done = server.spamc("-x", "-L", "ham", message=SPAM)
        assert done.returncode == 74 and b"learned" not in done.stdout
        assert server.spamc("-c", message=SPAM).returncode == 1

    def test_tell_learns_once_and_forgets(self, model):
        with spamd("--model", model, "--allow-tell") as server:
            before = server.spamc("-c", message=SPAM).stdout
            for kind, verdict in (("ham", b"SPAMFILTER_HAM"), ("spam", b"SPAMFILTER_SPAM")):
                assert b"successfully" in server.spamc("-L", kind, message=SPAM).stdout
                assert b"already" in server.spamc("-L", kind, message=crlf(SPAM)).stdout
                assert (
                    server.spamc("-y", message=SPAM).stdout
                    == verdict + b",SPAMFILTER_TAUGHT," + SIGNS
                )
            assert b"successfully" in server.spamc("-L", "forget", message=SPAM).stdout
            assert b"already" in server.spamc("-L", "forget", message=SPAM).stdout
            assert server.spamc("-c", message=SPAM).stdout == before


def test_exim_gets_the_reply_that_it_can_parse(server):
    mbox = b"From MAILER-DAEMON Tue Mar 04 10:15:00 2025\n" + SPAM
    asked = b"REPORT SPAMC/1.2\r\nUser: nobody\r\nContent-length: %d\r\n\r\n%b" % (len(mbox), mbox)
    head, report = server.ask(asked).split(b"\r\n\r\n", 1)
    assert head == b"SPAMD/1.1 0 EX_OK\r\nSpam: True ; %b / 5.0" % points(SPAM)
    assert report == server.ask(request("REPORT", SPAM)).split(b"\r\n\r\n", 1)[1]
    assert report.isascii()
    assert report.startswith(
        b"spamfilter: spam, %b points, 5.0 required (SPAMFILTER_SPAM,%b)\n" % (points(SPAM), SIGNS)
    )


def test_skip_gets_no_reply(server):
    assert server.ask(b"SKIP SPAMC/1.5\r\n\r\n") == b""


@pytest.mark.parametrize(
    "asked",
    [
        request("CHECK", HAM, "X-Unknown: ignored", "User: reader@example.com"),
        request("CHECK", zlib.compress(HAM), "Compress: zlib"),
        b"CHECK SPAMC/1.5\r\n\r\n" + HAM,
    ],
    ids=["other headers", "compressed", "no length"],
)
def test_check_byte_for_byte(server, asked):
    assert server.ask(asked) == b"SPAMD/1.1 0 EX_OK\r\nSpam: False ; %b / 5.0\r\n\r\n" % points(HAM)


BAD_REQUESTS = {
    "another protocol": (b"GET / HTTP/1.1\r\n\r\n", 76),
    "no colon": (b"CHECK SPAMC/1.5\r\nwords\r\n\r\n", 76),
    "negative length": (b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n", 76),
    "cut short": (request("PROCESS", SPAM)[:-10], 76),
    "endless line": (b"A" * 200_000, 76),
    "endless headers": (b"CHECK SPAMC/1.5\r\n" + b"A: b\r\n" * 1000, 76),
    "too large": (request("CHECK", b"a" * (LIMIT + 1)), 65),
    "too large with no length": (b"CHECK SPAMC/1.5\r\n\r\n" + b"a" * (LIMIT + 1), 65),
    "inflates too far": (request("CHECK", zlib.compress(bytes(10**7)), "Compress: zlib"), 65),
    "not zlib": (request("CHECK", SPAM, "Compress: zlib"), 65),
    "half of zlib": (request("PROCESS", zlib.compress(SPAM)[:-20], "Compress: zlib"), 65),
}


@pytest.mark.parametrize(("asked", "code"), BAD_REQUESTS.values(), ids=BAD_REQUESTS)
def test_an_error_is_one_line(server, asked, code):
    assert re.fullmatch(rb"SPAMD/1\.0 %d [ -~]+\r\n" % code, server.ask(asked))


def test_the_log_has_a_line_for_each_message_and_none_of_its_text(server):
    raw = SPAM.replace(b"<draw-1", b"<\x1b[2J,")
    server.ask(request("REPORT", raw, "User: \x1b[2Jlogged, reason taught"))
    (line,) = [line for line in server.log().splitlines() if "logged" in line]
    assert f" REPORT spam {points(raw).decode()}, {len(raw)} bytes, " in line
    assert line.endswith(
        "user ?[2Jlogged??reason?taught, reason threshold, from lucky-draw.example, queue-id -, "
        "message-id <?[2J?@lucky-draw.example>"
    )
    assert not re.search("lottery|congratulations|agent|Traceback", server.log(), re.I)


@pytest.mark.parametrize("raw", [SPAM, HAM], ids=["spam", "ham"])
def test_postal_finds_the_score_in_the_rows_below_the_dashes(server, raw):
    reply = server.ask(b"REPORT SPAMC/1.2\r\nContent-length: %d\r\n\r\n%b" % (len(raw), raw))
    rows = re.split(rb"(?m)^---.*\n", reply)[-1].splitlines()
    scores = [re.fullmatch(rb"([- ]?[\d.]+)\s+(\w+)\s+(.*)", row)[1] for row in rows]
    assert sum(map(float, scores)) == float(points(raw))
