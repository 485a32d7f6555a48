"""Recover the text of base64 that a strict decoder refuses."""

from spamfilter.mail.headers import decode_base64_run

_MAX_RECOVERED_LINES = 50_000
_UPPER = bytes(range(65, 91))
_LOWER = bytes(range(97, 123))


def recover_base64(content: bytes) -> bytes:
    """Decode each stretch of base64, and keep any plain lines between or after them."""
    pieces: list[bytes] = []
    run: list[bytes] = []

    def end_run() -> None:
        if run:
            segments = b"".join(run).split(b"=", _MAX_RECOVERED_LINES)
            pieces.extend(map(decode_base64_run, filter(None, segments)))
            run.clear()

    interrupted = True
    for line in map(bytes.strip, content.split(b"\n", _MAX_RECOVERED_LINES)):
        if line and (interrupted or b" " in line) and _is_prose(line):
            end_run()
            pieces.append(b"\n" + line + b"\n")
            interrupted = True
        else:
            run.append(line)
            interrupted = not line or line.endswith(b"=")
    end_run()
    return b"".join(pieces)


def _is_prose(line: bytes) -> bool:
    """Base64 has about as many capitals as small letters; prose has far more of one kind."""
    upper = len(line) - len(line.translate(None, _UPPER))
    lower = len(line) - len(line.translate(None, _LOWER))
    return not line.endswith(b"=") and (4 * upper <= lower or (b" " in line and not lower))
