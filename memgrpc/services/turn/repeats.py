"""Tells a turn's new messages from those that its conversation already has.

Callers send only what is new, or the last few messages, or the whole chat, and they send it again
to retry or to get another reply. But people also say "yes" twice. So a lone message that has been
answered counts as said again, and only replies are ever replaced: a user's words never are.
"""

from collections.abc import Iterator
from typing import NamedTuple

from memgrpc.pacing import checkpoint
from memgrpc.services.turn.said import Said, Transcript, instructions_in, replies_start

_MOST_PASSED_OVER = 4000  # stored messages that a whole chat may lack


class Placement(NamedTuple):
    known: int  # how many of the messages, from the first, are stored already
    before: list[Said]  # the stored messages that the rest follow, as far back as was read
    replaced: list[Said]  # the replies that give way to them
    is_branch: bool = False  # `before` is the caller's whole chat, which has left the stored one


def place(
    transcript: Transcript, sent: list[Said], regenerate: bool, from_start: bool
) -> Placement:
    while not transcript.is_whole and replies_start(transcript.latest) <= len(sent):
        transcript.read_back(len(transcript.latest) + len(sent))
    found = _at_the_end(transcript.latest, sent, regenerate)
    if len(sent) > 1 or from_start:
        whole = _from_the_start(transcript, sent, from_start)
        if whole and (not found or whole.known > found.known):
            return whole
    stored = transcript.latest
    if found:
        return found
    if regenerate and (not sent or sent[0].is_reply):
        return _following(stored, replies_start(stored), sent, 0)
    return Placement(0, stored, [])


def _at_the_end(stored: list[Said], sent: list[Said], regenerate: bool) -> Placement | None:
    """The longest start of what was sent that ends at the latest question, or in its replies."""
    best: Placement | None = None
    for end in range(len(stored), max(replies_start(stored), 1) - 1, -1):
        for known in _overlaps(stored, end, sent):
            if best and known <= best.known:
                break
            is_answered = known < len(sent) and sent[known].is_reply
            if end == len(stored) or known > 1 or is_answered or regenerate or sent[0].message.id:
                best = _following(stored, end, sent, known)
    return best


def _overlaps(stored: list[Said], end: int, sent: list[Said]) -> Iterator[int]:
    """The longest first. A chat may reach further back than the store, which has retention."""
    for known in range(len(sent), 0, -1):
        if sent[known - 1].repeats(stored[end - 1]):
            checkpoint()
            shared = min(known, end)
            reaches_further = shared > 1 and not sent[0].repeats(stored[0])
            if (shared == known or reaches_further) and all(
                sent[known - back].repeats(stored[end - back]) for back in range(2, shared + 1)
            ):
                yield known


def _from_the_start(transcript: Transcript, sent: list[Said], is_sure: bool) -> Placement | None:
    """For a whole chat that differs from the stored one, as it does once a message is edited."""
    first = transcript.first()
    if not sent or not first or not sent[0].repeats(first):
        return None
    transcript.read_back(len(sent) + _MOST_PASSED_OVER)
    stored, places = transcript.latest, list[int]()
    if not transcript.is_whole:
        return None
    known = 0
    for at, said in enumerate(sent):
        checkpoint()
        start = places[-1] + 1 if places else 0
        place = next((n for n in range(start, len(stored)) if said.repeats(stored[n])), None)
        # What lies between two stored messages and is not stored has been deleted, and stays so.
        if place is not None and (at == known or _goes_on(stored, place, sent, at)):
            places.append(place)
            known = at + 1
    asked, end = replies_start(stored), places[-1] + 1
    if len(places) == 1 and (end < asked or not (is_sure or len(sent) > 1)):
        return None  # a greeting that opens another chat
    passed = set(range(instructions_in(stored), asked)) - set(places)
    if all(stored[n].is_reply for n in passed):
        return _following(stored, end, sent, known)
    replaced = _following(stored, end, sent, known).replaced if end >= asked else []
    return Placement(known, [stored[n] for n in places], replaced, is_branch=True)


def _goes_on(stored: list[Said], place: int, sent: list[Said], at: int) -> bool:
    """After a gap, one message that agrees may be chance. Two in a row are not."""
    pairs = zip(sent[at + 1 : at + 2], stored[place + 1 : place + 2], strict=False)
    return any(own.repeats(other) for own, other in pairs)


def _following(stored: list[Said], end: int, sent: list[Said], known: int) -> Placement:
    """Replies that a caller leaves out before its next question are kept."""
    if known < len(sent) and not sent[known].is_reply:
        return Placement(known, stored, [])
    return Placement(known, stored[:end], stored[end:])
