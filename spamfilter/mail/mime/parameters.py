"""The parameters of Content-Type and Content-Disposition."""

import binascii
import re

_PARAMETER = re.compile(rb'[;\s]([\w-]{1,20})(\*\d{0,3}\*?)?\s{0,9}=\s*(?:"([^"]*)|([^\s;]*))')
_MAX_PARAMETER_BYTES = 4_000


def parameters_of(value: bytes) -> dict[bytes, bytes]:
    """Read `; name=value` pairs, joining RFC 2231 continuations."""
    found: dict[bytes, bytes] = {}
    for name, star, quoted, bare in _PARAMETER.findall(value, 0, _MAX_PARAMETER_BYTES):
        name, text = name.lower(), (quoted or bare).replace(b"\n", b"")
        if not star:
            found.setdefault(name, text)
            continue
        if star.endswith(b"*"):
            text = binascii.a2b_qp(text.split(b"'", 2)[-1].replace(b"%", b"="))
        found[name] = text if star in (b"*", b"*0", b"*0*") else found.get(name, b"") + text
    return found
