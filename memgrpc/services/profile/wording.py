"""Says whether two short phrases name the same thing, though they word it differently."""

import re
from dataclasses import dataclass

from memgrpc.services.profile.extraction import Retraction
from memgrpc.text.analyzer import Analyzer, fold

# Words that go with a thing and do not name it: "Miyazaki's films" are "the work of Miyazaki".
_LIGHT = frozenset(
    """music songs song albums album band movies movie films film books book novels novel stories
    work works writing acting roles performances style stuff things food dishes genre reading read
    watching watch listening listen playing play eating eat drinking drink going go doing visiting
    visit travelling traveling travel trip trips using use idea plan plans like really lot
    much""".split()  # noqa: SIM905
)
_ITEMS = re.compile(r"(, (?:and )?| and | or |[、和])")
_CENTURY = re.compile(r"\b19(?=\d0s)")  # "the 1980s" are "the 80s"
_AFTER_HEAD = re.compile(r" (?:with|in|on|from|of|by|for|at|named|called) |,")


@dataclass
class Wording:
    analyzer: Analyzer

    def keywords(self, text: str) -> list[str]:
        words = self.analyzer.query_words(_CENTURY.sub("", text))
        return [term for term, word in words.items() if word not in _LIGHT] or list(words)

    def without(self, part: str, retraction: Retraction) -> str:
        """What is left of a part of an entry, which may be a list: "sushi and pizza"."""
        value, successor = retraction.value, retraction.successor
        if not value or fold(part) == fold(value):
            return successor
        pieces = _ITEMS.split(part)
        items, joints = pieces[::2], ["", *pieces[1::2]]
        denied = [value, *_ITEMS.split(value)[::2]] if len(items) > 1 else [value]
        if successor:  # a correction names the very words
            swapped = (successor if fold(item) == fold(value) else item for item in items)
            return "".join(map("".join, zip(joints, swapped, strict=True)))
        kept = [
            (joint, item)
            for joint, item in zip(joints, items, strict=True)
            if not any(self._is_named(item, own, retraction.is_presupposed) for own in denied)
        ]
        if kept and len(kept) < len(items) and part.startswith("married, "):
            return ""  # its halves say one thing
        return "".join(map("".join, kept)).removeprefix(kept[0][0]) if kept else ""

    def _is_named(self, held: str, denied: str, is_presupposed: bool) -> bool:
        ours, theirs = set(self.keywords(held)), set(self.keywords(denied))
        if not ours or not theirs:
            return False
        if ours == theirs:
            return True
        if theirs < ours:  # "pizza" takes in "pepperoni pizza", but "coffee" not "coffee cake"
            head = self.keywords(_AFTER_HEAD.split(held)[0])[-1:]
            return is_presupposed or theirs.issuperset(head)
        return is_presupposed and (ours < theirs or len(ours & theirs) * 2 > len(ours | theirs))
