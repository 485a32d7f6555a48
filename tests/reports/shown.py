"""The elements of a page, and the text of each part that has an id."""

from collections import Counter
from html.parser import HTMLParser


class Shown(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.elements = Counter()
        self.attributes = set()
        self._pieces = {"head": []}
        self._current = self._pieces["head"]
        self.feed(markup)
        self.parts = {name: " ".join(" ".join(text).split()) for name, text in self._pieces.items()}

    def handle_starttag(self, tag, attrs):
        self.elements[tag] += 1
        self.attributes.update(name for name, _ in attrs)
        if name := dict(attrs).get("id"):
            self._current = self._pieces[name] = []

    def handle_data(self, data):
        self._current.append(data)
