"""Match selectors within a limit of work.

The library cannot be interrupted, so each selector's worst case is paid for beforehand.
"""

import re

from turbohtml import Document, Element, SelectorSyntaxError

from spamfilter.mail.limits import Allowance

_CLASS = re.compile(r"\.([\w-]+)")
_SCANNING_TEST = re.compile(r"\[ ?([\w-]+) ?([*~])=([^\[\]]*)")
_LAST_COMPOUND = re.compile(r"(?:[^ >+~\[]|\[[^\[\]]*\])++$")
_STEP = re.compile(r"[ >+~.#:\[(,]")
_LONGEST_SELECTOR = 1000
_MEAN_DEPTH = 256  # Of a chain as deep as the parser nests.
# Measured nanoseconds, rounded up.
_TEST_COST, _MATCH_COST, _SELECTOR_COST, _BYTE_COST = 5, 400, 4_000, 10


class Matcher:
    def __init__(self, document: Document, tags: int, work: Allowance) -> None:
        self._document, self._tags, self._work = document, tags, work
        self._values: dict[str, tuple[set[str], int]] = {}
        self._classes: set[str] | None = None

    def may_match(self, selector: str) -> bool:
        """Most of a template's rules are for classes that the message does not use."""
        if "." not in selector or "(" in selector or "[" in selector or "\\" in selector:
            return True
        if self._classes is None:
            self._classes = set(" ".join(self._values_of("class")[0]).lower().split())
        return self._classes.issuperset(_CLASS.findall(selector.lower()))

    def select(self, selector: str) -> list[Element] | None:
        """None for a selector that the library does not know."""
        selector = selector.strip()
        self._work.spend(_SELECTOR_COST + len(selector) ** 2 * (len(selector) > _LONGEST_SELECTOR))
        scanned = self._scanned(selector)
        tests = _TEST_COST * (len(_STEP.findall(selector, 1)) + 1)
        self._work.spend(tests * self._tags + scanned)
        if "(" in selector or "\\" in selector:
            self._work.spend(self._tags * (tests * _MEAN_DEPTH // 4 + scanned))
        elif (last := _LAST_COMPOUND.search(selector)) and last.start():
            # Each element that fits the end is compared with its ancestors or siblings.
            if not (candidates := self.select(last[0])):
                return candidates
            relatives = tests * _MEAN_DEPTH + self._scanned(selector[: last.start()])
            self._work.spend(len(candidates) * relatives)
        try:
            elements = self._document.select(selector)
        except SelectorSyntaxError:
            return None
        self._work.spend(_MATCH_COST * len(elements))
        return elements

    def _scanned(self, selector: str) -> int:
        """How many characters of attributes it may compare, in one pass over the document."""
        total = selector.count(".") * self._values_of("class")[1] if "." in selector else 0
        if "[" in selector:
            for name, test, wanted in _SCANNING_TEST.findall(selector):
                total += self._values_of(name.lower())[1] * (len(wanted) if test == "*" else 1)
        return total

    def _values_of(self, attribute: str) -> tuple[set[str], int]:
        """With their total length, which can be far above the markup's: the parser repeats an
        unclosed tag in each block."""
        if attribute not in self._values:
            values, length, affordable = set(), 0, self._work.left // _BYTE_COST
            for element in self._document.find_all(attrs={attribute: True}):
                values.add(value := element.attr(attribute) or "")
                if (length := length + len(value)) > affordable:
                    break
            self._work.spend(_BYTE_COST * (length + self._tags))
            self._values[attribute] = values, length
        return self._values[attribute]
