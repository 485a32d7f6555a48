"""A sheet's rules, and whether they hold for every reader, for some or for none."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from spamfilter.mail.html.css.declarations import SCREEN_WIDTH, pixels
from spamfilter.mail.limits import Allowance

_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_UNQUOTED_URL = r"\((?<=[uU][rR][lL]\()[^\"'()]*+\)"
_COMMENT = re.compile(rf"/\*.*?(?:\*/|\Z)|({_STRING}|{_UNQUOTED_URL}|\\.)", re.S)
_UP_TO_A_BRACE = re.compile(rf"""((?:[^{{}}"'\\]++|{_STRING}|\\.?)*+)([{{}}]|\Z)""", re.S)
_SELECTOR = re.compile(r"(?:[^,(\[]++|\([^()]*+\)|\[[^\[\]]*+\]|[(\[])++")
_WIDTH_QUERY = re.compile(r"\( ?(min|max)-(?:device-)?width ?: ?([^ ()]+) ?\)")
_WIDTHS = (375, SCREEN_WIDTH)  # A phone and a desktop.
_OTHER_MEDIA = ("print", "speech", "handheld", "tv", "aural", "projection")
_GROUPING = ("@supports", "@layer", "@container", "@scope")
_BYTE_COST, _BLOCK_COST = 100, 1_000
_LONGEST_QUERY = 1000


class Readers(IntEnum):
    NONE = 0
    SOME = 1
    ALL = 2


class Rule(NamedTuple):
    selectors: list[str]
    block: str
    readers: Readers


def rules(sheet: str, media: str, work: Allowance) -> Iterator[Rule]:
    work.spend(_BYTE_COST * len(sheet))
    if "/*" in sheet:
        sheet = _COMMENT.sub(lambda match: match[1] or "", sheet)
    work.spend(_BLOCK_COST * (sheet.count("{") + sheet.count("}") + sheet.count(",")))
    # For each open block: its selectors, if it is a rule's, and who it holds for.
    blocks: list[tuple[list[str], Readers]] = [([], _media_readers(media))]
    for text, brace in _UP_TO_A_BRACE.findall(sheet):
        selectors, readers = blocks[-1]
        block, _, head = text.rpartition(";") if brace == "{" else (text, "", "")
        if selectors and readers and block:
            yield Rule(selectors, block, readers)
        if brace != "{":
            del blocks[max(len(blocks) - 1, 1) :]
            continue
        head = " ".join(head.replace("<!--", "").replace("-->", "").split())
        if head.startswith("@"):
            blocks.append((selectors, min(readers, _at_rule_readers(head.lower()))))
        elif selectors or (block and "@" not in block):
            # Few mail clients know nested rules, or get past a stray semicolon.
            own = _SELECTOR.findall(head.replace("&", "*"))
            blocks.append((own, min(readers, Readers.SOME)))
        else:
            blocks.append((_SELECTOR.findall(head), readers))


def _at_rule_readers(head: str) -> Readers:
    if head.startswith("@media"):
        return _media_readers(head.removeprefix("@media"))
    return Readers.SOME if head.startswith(_GROUPING) else Readers.NONE


def _media_readers(media: str) -> Readers:
    if len(media) > _LONGEST_QUERY:
        return Readers.SOME
    return max(map(_query_readers, " ".join(media.lower().split()).split(",")))


def _query_readers(query: str) -> Readers:
    query = query.strip().removeprefix("only ")
    if query.startswith("not "):
        return Readers(Readers.ALL - _query_readers(query[4:].removeprefix("not ")))
    widths, is_certain = list(_WIDTHS), True
    for term in query.split(" and "):
        if term in _OTHER_MEDIA:
            return Readers.NONE
        match = _WIDTH_QUERY.fullmatch(term)
        if match and (bound := pixels(match[2])) is not None:
            widths = [w for w in widths if (w >= bound if match[1] == "min" else w <= bound)]
        elif term not in ("", "all", "screen"):
            is_certain = False
    return Readers.ALL if is_certain and len(widths) == len(_WIDTHS) else Readers.SOME
