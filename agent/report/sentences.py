"""Cuts a stream of text into sentences, each as soon as its end is certain."""

import re
from collections.abc import Iterator

# A full stop ends a sentence only once the next one has begun: "3." may yet become "3.5".
_END = re.compile(
    r"""\s*\n\s*(?=\S)|(?<=[.!?])[*_"”')]*\ +(?=[^\sa-zà-ÿ\d(])|(?<=[。！？।؟])[*”）]*\ *(?=[^\s*”）])"""
)
# List numbering, or a word as short as "vs", "Dr" or "Mio". To miss an end only joins two sentences.
_ABBREVIATION = re.compile(r"(?:^\s*\d+|\b[A-Z]?[a-z]{1,2}|\b[A-Z])\.$")


class Sentences:
    def __init__(self) -> None:
        self.unfinished = ""

    def feed(self, text: str) -> Iterator[tuple[str, str]]:
        """Yields each finished sentence with the separator after it: "", a space, or one or two newlines."""
        self.unfinished = (self.unfinished + text).lstrip()
        position = 0
        while end := _END.search(self.unfinished, position):
            sentence = self.unfinished[: end.end()].rstrip()
            newlines = min(end[0].count("\n"), 2)
            if not newlines and (_ABBREVIATION.search(sentence) or sentence.count("**") % 2):
                position = end.end() + 1
                continue
            self.unfinished, position = self.unfinished[end.end() :], 0
            yield sentence, "\n" * newlines or " " * end[0].endswith(" ")
