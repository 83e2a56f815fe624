"""Keeps an event out of a context that has the messages which it retells."""

from collections.abc import Callable, Sequence

from memgrpc.api import Proto
from memgrpc.engine.kinds import EVENT, GIST, MESSAGE, Hit
from memgrpc.engine.kinds.profile import gists_of
from memgrpc.pacing import checkpoint
from memgrpc.text.analyzer import fold
from memgrpc.v1.profile_pb2 import Event


def without_retellings(
    hits: list[Hit], shown: Sequence[Proto], event_of: Callable[[Hit], Event | None]
) -> list[Hit]:
    """A message that an event retells takes the event's place, so that it is as likely to fit.

    The reader has the records in `shown` already. `event_of` finds the event of a gist.
    """
    if not any(hit.kind in (EVENT, GIST) for hit in hits):
        return hits
    said: list[tuple[Hit | None, Proto]] = [
        *((None, record) for record in shown if type(record) is MESSAGE.message),
        *((hit, hit.record) for hit in hits if hit.kind is MESSAGE),
    ]
    texts = [_plain(message.content) for _, message in said]
    kept: list[Hit | None] = []
    for hit in hits:
        if hit.kind not in (EVENT, GIST):
            kept.append(hit)
            continue
        checkpoint()
        if hit.kind is EVENT:
            event, lines = hit.record, [gist.content for gist in gists_of(hit.record)]
        else:
            event, lines = event_of(hit), [hit.record.content]
        # An event may name no sources, or those of a blob that copies the conversation.
        cited, quoted = _cited(event, lines), [*filter(str.strip, map(_plain, lines))]
        originals = [
            original
            for (original, message), text in zip(said, texts, strict=True)
            if message.id in cited or any(line in text for line in quoted)
        ]
        kept += originals[:1] or [hit]
    return [hit for hit in dict.fromkeys(kept) if hit]


def _cited(event: Event | None, lines: list[str]) -> set[str]:
    sources = list(event.sources) if event else []
    if any(source.parts for source in sources):
        sources = [source for source in sources if not set(lines).isdisjoint(source.parts)]
    return {source.message_id for source in sources} - {""}


def _plain(text: str) -> str:
    return fold(" ".join(text.split())).rstrip(".!")
