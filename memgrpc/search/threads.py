"""The shape of conversations: who spoke, after whom, and in answer to what."""

import threading
from collections import Counter
from collections.abc import Iterable

import numpy as np

from memgrpc.search.arrays import Growing, Ints
from memgrpc.search.index import Rows
from memgrpc.search.view import View
from memgrpc.text.analyzer import Analyzer
from memgrpc.text.cues import Says, says

BEFORE, AFTER, QUESTION = 0, 1, 2  # the columns of the links
_FEW = 8  # new messages, which are linked one by one
_ASSISTANTS = ("assistant", "ai", "bot", "model", "agent", "tool", "system", "developer")


class Threads:
    """An index part that links each message to those around it. Row -1 stands for none."""

    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self._conversation_codes: dict[str, int] = {}
        self._voice_codes: dict[tuple[str, str], int] = {}  # by role and speaker
        self._named_by: dict[str, list[int]] = {}  # the voices whose name has this term
        self._spoken: Counter[int] = Counter()  # each voice's live messages
        self._unlinked: set[int] = set()  # conversations that have changed
        self._added: list[int] = []  # a few rows of other conversations, which are not linked yet
        self._last: dict[int, int] = {}  # each linked conversation's last row
        self._linking = threading.Lock()
        self.conversations, self.voices = Growing(np.int32), Growing(np.int32)
        self.says, self.is_assistant = Growing(np.int16), Growing(np.bool_)  # flags of Says
        self.lengths = Growing(np.float32)  # in bytes
        self.links = Growing(np.int32, 3)
        self._arrays = [own for own in vars(self).values() if isinstance(own, Growing)]

    @property
    def conversation_count(self) -> int:
        return len(self._conversation_codes)

    @property
    def nbytes(self) -> int:
        names = 2 * self.conversation_count + 2 * len(self._voice_codes)
        return sum(array.nbytes for array in self._arrays) + 150 * names

    def add(self, rows: Rows) -> None:
        for array in self._arrays:
            array.pad_to(rows.numbers[-1] + 1, -1)
        at, messages, codes = rows.numbers, rows.records, self._conversation_codes
        conversations = [codes.setdefault(m.conversation_id, len(codes)) for m in messages]
        self.conversations.values[at] = conversations
        self.voices.values[at] = [self._voice(m.role, m.speaker) for m in messages]
        self.says.values[at] = [says(m.content) for m in messages]
        self.lengths.values[at] = [len(m.content.encode()) for m in messages]
        self.is_assistant.values[at] = [m.role.lower() in _ASSISTANTS for m in messages]
        if len(self._added) + len(at) <= _FEW:
            self._added += at
        else:
            self._unlinked.update(conversations)
        self._spoken.update(self.voices.values[at].tolist())

    def remove(self, rows: Ints) -> None:
        self._unlinked.update(self.conversations.values[rows].tolist())
        self._spoken.subtract(self.voices.values[rows].tolist())

    def link(self, view: View) -> None:
        """Brings the links of the conversations that have changed up to date."""
        if not self._unlinked and not self._added:
            return
        with self._linking:
            for row in self._added:
                self._append(view, row)
            if self._unlinked:
                self._link_changed(view)
            self._added.clear()

    def _append(self, view: View, row: int) -> None:
        """Most messages go at the end of their conversation, which then needs no other change."""
        conversation, links = self.conversations.values.item(row), self.links.values
        last = self._last.get(conversation)
        if (
            conversation in self._unlinked
            or last is None
            or view.position(row) < view.position(last)
        ):
            self._unlinked.add(conversation)
            return
        voices, asked = self.voices.values, links.item(last, QUESTION)
        if voices[row] != voices[last]:  # it answers the last question of the burst before
            asked = last
            while asked >= 0 and voices[asked] == voices[last]:
                if self.says.values[asked] & Says.QUESTION.value:
                    break
                asked = links.item(asked, BEFORE)
            else:
                asked = -1
        links[row], links[last, AFTER], self._last[conversation] = (last, -1, asked), row, row

    def _link_changed(self, view: View) -> None:
        known = len(self.conversations)
        changed = np.isin(self.conversations.values, list(self._unlinked))
        rows = np.flatnonzero(changed & view.index.live.values[:known])
        conversations = self.conversations.values[rows]
        rows = rows[np.lexsort((view.sequences[rows], view.times[rows], conversations))]
        for conversation in self._unlinked:
            self._last.pop(conversation, None)
        if len(rows):
            self._link(rows)
        self._unlinked.clear()

    def _link(self, rows: Ints) -> None:
        opens = np.diff(self.conversations.values[rows], prepend=-1) != 0
        self.links.values[rows, BEFORE] = np.where(opens, -1, np.roll(rows, 1))
        self.links.values[rows, AFTER] = np.where(np.roll(opens, -1), -1, np.roll(rows, -1))
        ends = rows[np.roll(opens, -1)]
        self._last.update(zip(self.conversations.values[ends].tolist(), ends.tolist(), strict=True))
        # A burst is what one voice says before another speaks. All of it answers the last
        # question of the burst before.
        new_burst = opens | (np.diff(self.voices.values[rows], prepend=-1) != 0)
        starts, places = np.flatnonzero(new_burst), np.arange(len(rows))
        asking = self.says.values[rows] & Says.QUESTION.value
        last_asked = np.maximum.reduceat(np.where(asking, places, -1), starts)
        answered = np.where(opens[starts], -1, np.roll(last_asked, 1))[np.cumsum(new_burst) - 1]
        self.links.values[rows, QUESTION] = np.where(answered < 0, -1, rows[answered])

    def around(self, row: int, count: int) -> tuple[list[int], list[int]]:
        """Up to count rows before and after, each in the order they were said."""
        sides: tuple[list[int], list[int]] = ([], [])
        for direction, side in zip((BEFORE, AFTER), sides, strict=True):
            at = row
            while len(side) < count and (at := self.links.values.item(at, direction)) >= 0:
                side.append(at)
        return sides[0][::-1], sides[1]

    def named_voices(self, terms: Iterable[str]) -> dict[str, list[int]]:
        """The terms that name someone who has a live message, with their voices."""
        named = ((term, self._named_by[term]) for term in terms if term in self._named_by)
        return {term: own for term, own in named if any(self._spoken[voice] for voice in own)}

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
