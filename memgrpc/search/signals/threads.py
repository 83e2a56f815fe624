"""Signals from the shape of conversations: who spoke, after whom, and in answer to what."""

import threading
from collections.abc import Mapping, Sequence

import numpy as np

from memgrpc.search.arrays import Bools, Floats, Growing, Ints
from memgrpc.search.index import Rows
from memgrpc.search.signals.draft import Draft
from memgrpc.search.view import View
from memgrpc.text.analyzer import Analyzer

_SIGNALS = ("neighbours", "conversation", "bursts", "length", "speaker")
_FULL_LENGTH = 200  # bytes; a shorter message is less likely to hold an answer
_QUESTION_MARKS = frozenset("?？؟")
_BEFORE, _AFTER, _QUESTION = 0, 1, 2


class Threads:
    """An index part that links each message to those around it. Row -1 stands for none."""

    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self._conversation_codes: dict[str, int] = {}
        self._voice_codes: dict[tuple[str, str], int] = {}  # by role and speaker
        self._named_by: dict[str, list[int]] = {}  # the voices whose name has this term
        self._unlinked: set[int] = set()  # conversations that have changed
        self._linking = threading.Lock()
        self.conversations, self.voices = Growing(np.int32), Growing(np.int32)
        self.fullness, self.asks = Growing(np.float32), Growing(np.bool_)
        self.links = Growing(np.int32, 3)

    @property
    def nbytes(self) -> int:
        arrays = (self.conversations, self.voices, self.fullness, self.asks, self.links)
        names = len(self._conversation_codes) + 2 * len(self._voice_codes)
        return sum(array.nbytes for array in arrays) + 150 * names

    def add(self, rows: Rows) -> None:
        for array in (self.conversations, self.voices, self.fullness, self.asks, self.links):
            array.pad_to(rows.numbers[-1] + 1, -1)
        at, messages, codes = rows.numbers, rows.records, self._conversation_codes
        conversations = [codes.setdefault(m.conversation_id, len(codes)) for m in messages]
        self.conversations.values[at] = conversations
        self.voices.values[at] = [self._voice(m.role, m.speaker) for m in messages]
        self.asks.values[at] = [not _QUESTION_MARKS.isdisjoint(m.content) for m in messages]
        lengths = np.array([len(m.content.encode()) for m in messages])
        self.fullness.values[at] = np.clip(lengths / _FULL_LENGTH, 0.1, 1)
        self._unlinked.update(conversations)

    def remove(self, rows: Ints) -> None:
        self._unlinked.update(self.conversations.values[rows].tolist())

    def link(self, view: View) -> None:
        """Brings the links of the conversations that have changed up to date."""
        if not self._unlinked:
            return
        with self._linking:
            known = len(self.conversations)
            changed = np.isin(self.conversations.values, list(self._unlinked))
            rows = np.flatnonzero(changed & view.index.live.values[:known])
            conversations = self.conversations.values[rows]
            rows = rows[np.lexsort((view.sequences[rows], view.times[rows], conversations))]
            if len(rows):
                self._link(rows)
            self._unlinked.clear()

    def _link(self, rows: Ints) -> None:
        opens = np.diff(self.conversations.values[rows], prepend=-1) != 0
        self.links.values[rows, _BEFORE] = np.where(opens, -1, np.roll(rows, 1))
        self.links.values[rows, _AFTER] = np.where(np.roll(opens, -1), -1, np.roll(rows, -1))
        # A burst is what one voice says before another speaks. All of it answers the last
        # question of the burst before.
        new_burst = opens | (np.diff(self.voices.values[rows], prepend=-1) != 0)
        starts, places = np.flatnonzero(new_burst), np.arange(len(rows))
        last_asked = np.maximum.reduceat(np.where(self.asks.values[rows], places, -1), starts)
        answered = np.where(opens[starts], -1, np.roll(last_asked, 1))[np.cumsum(new_burst) - 1]
        self.links.values[rows, _QUESTION] = np.where(answered < 0, -1, rows[answered])

    def around(self, row: int, count: int) -> tuple[list[int], list[int]]:
        """Up to count rows before and after, each in the order they were said."""
        sides: tuple[list[int], list[int]] = ([], [])
        for direction, side in zip((_BEFORE, _AFTER), sides, strict=True):
            at = row
            while len(side) < count and (at := self.links.values.item(at, direction)) >= 0:
                side.append(at)
        return sides[0][::-1], sides[1]

    def named_voices(self, terms: Sequence[str], view: View) -> dict[str, list[int]]:
        """The terms that name someone who has a live message, with their voices."""
        named = {term: self._named_by[term] for term in terms if term in self._named_by}
        if named and view.index.live_count < view.size:
            speaking = self.voices.values[view.index.live.values[: len(self.voices)]]
            named = {t: voices for t, voices in named.items() if np.isin(voices, speaking).any()}
        return named

    def _voice(self, role: str, speaker: str) -> int:
        if (role, speaker) not in self._voice_codes:
            code = self._voice_codes[role, speaker] = len(self._voice_codes)
            terms = self._analyzer.query_terms(speaker)
            for term in [term for term in terms if len(term) > 1] or terms:
                self._named_by.setdefault(term, []).append(code)
        return self._voice_codes[role, speaker]


def threads_of(view: View, analyzer: Analyzer) -> Threads:
    threads = view.part("threads", lambda: Threads(analyzer))
    threads.link(view)
    return threads


def rescore(draft: Draft) -> bool:
    weights, selection = draft.plan.signals, draft.selection
    is_on = any(weights[name] for name in _SIGNALS)
    for (view, piece), names in zip(selection.pieces(), draft.speakers, strict=True):
        if is_on and view.kind.is_turn:
            threads = threads_of(view, draft.analyzer)
            voices = [voice for voices in names.values() for voice in voices]
            _rescore(threads, draft.scores[piece], selection.allowed[piece], voices, weights)
    return is_on


def _rescore(
    threads: Threads,
    scores: Floats,
    allowed: Bools,
    voices: list[int],
    weights: Mapping[str, float],
) -> None:
    """Adjusts the scores of one view's messages in place. Those near a candidate become one."""
    rows = seeds = np.flatnonzero(scores > 0)
    if not len(seeds):
        return
    # One more place at the end, so that row -1 has no score and no links.
    own = np.append(scores, np.float32(0))
    links = threads.links.values

    def step(start: Ints, direction: int) -> Ints:
        return np.where(start < 0, -1, links[start, direction])

    if weights["neighbours"]:
        near = np.zeros(len(own), bool)
        before, after = step(seeds, _BEFORE), step(seeds, _AFTER)
        near[np.concatenate([seeds, before, after, step(before, _BEFORE), step(after, _AFTER)])] = 1
        rows = np.flatnonzero(near[:-1] & allowed)

    # A message gains a share of what each of its neighbours has more than it, so it rises with
    # them but cannot pass the one that matched.
    before, after = step(rows, _BEFORE), step(rows, _AFTER)
    sources = [before, after, step(before, _BEFORE), step(after, _AFTER), links[rows, _QUESTION]]
    shares = [
        *(weights["neighbours"] * share for share in (1, 2 / 3, 1 / 2, 1 / 2)),
        weights["bursts"],
    ]
    theirs, mine = own[np.array(sources)], own[rows]
    gains = (np.maximum(theirs - mine, 0) * np.array(shares, np.float32)[:, None]).sum(axis=0)
    total = np.minimum(mine + gains, np.maximum(mine, 0.99 * theirs.max(axis=0)))

    if weights["conversation"]:
        conversations = threads.conversations.values
        best = np.zeros(conversations[rows].max() + 1, np.float32)
        np.maximum.at(best, conversations[seeds], own[seeds])
        total += weights["conversation"] * best[conversations[rows]]
        total /= 1 + weights["conversation"]
    if weights["length"]:
        # The best match is spared, or a long neighbour could pass it however little it matched.
        total *= np.where(mine < mine.max(), threads.fullness.values[rows] ** weights["length"], 1)
    if voices:
        total /= 1 + weights["speaker"] * ~np.isin(
            threads.voices.values[rows], voices, kind="table"
        )
    scores[rows] = total
